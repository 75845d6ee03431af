package spec

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"poolkeeper/programs/schema"
)

// Duration is a length of time, written like 90s, 1h30m or 7d.
type Duration time.Duration

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) {
	length, days := time.Duration(d), ""
	if length >= 100_000*time.Hour { // The schema takes five digits of hours.
		length, days = length%(24*time.Hour), strconv.Itoa(int(length/(24*time.Hour)))+"d"
	}
	return idleUnits.ReplaceAll([]byte(days+length.String()), []byte("$1$2")), nil
}

var idleUnits = regexp.MustCompile(`(h)0m0s$|(m)0s$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	days, rest, hasDays := strings.Cut(string(text), "d")
	if !hasDays {
		days, rest = "0", days
	} else if rest == "" {
		rest = "0"
	}
	whole, err := strconv.ParseUint(days, 10, 16)
	if err != nil {
		return err
	}
	parsed, err := time.ParseDuration(rest)
	if err != nil {
		return err
	}
	*d = Duration(time.Duration(whole)*24*time.Hour + parsed)
	return nil
}

// Schema implements huma.SchemaProvider.
func (Duration) Schema(huma.Registry) *huma.Schema {
	const term = `[0-9]{1,5}(\.[0-9]+)?(ms|s|m|h)`
	s := &huma.Schema{
		Type: huma.TypeString, Format: schema.AnyScalar,
		Pattern:            `^([0-9]{1,4}d|` + term + `)(` + term + `){0,3}$`,
		PatternDescription: "a duration such as 90s, 30m, 12h or 7d",
	}
	s.PrecomputeMessages()
	return s
}
