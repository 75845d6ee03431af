package words

import (
	"strconv"
	"strings"
	"unicode"
)

// Shorten cuts a text to about limit bytes, and makes it Printable.
func Shorten(text string, limit int) string {
	if len(text) > limit {
		text = text[:limit] + "…"
	}
	return Printable(text)
}

// Printable spells out the characters that a terminal would obey, or that reorder the text around them.
func Printable(text string) string {
	var escaped strings.Builder
	for _, r := range strings.ToValidUTF8(text, "") {
		if r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
