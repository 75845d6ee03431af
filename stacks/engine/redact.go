package engine

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"poolkeeper/programs/spec"
)

// Names are matched against these two, in order. A variable that matches
// neither is taken for a secret.
var (
	secretName   = regexp.MustCompile(`(?i)secret|token|password|credential|key`)
	harmlessName = regexp.MustCompile(
		`(?i)region|zone|url|endpoint|proxy|project|tenant|domain|organization|sandbox|^path$|^home$`)
)

// nameAndSecret is a credential in two halves, such as Rancher's token.
var nameAndSecret = regexp.MustCompile(`^[\w-]+:(\w+)$`)

// Redactor returns a function that hides the credentials of an environment in a text.
func Redactor(env map[string]string) func(string) string {
	var secrets []string
	for name, value := range env {
		if address, err := url.Parse(value); err == nil {
			password, _ := address.User.Password()
			secrets = append(secrets, password)
		}
		if secretName.MatchString(name) || !harmlessName.MatchString(name) {
			secrets = append(secrets, value)
		}
	}
	return Hider(secrets, "[redacted]")
}

// Hider returns a function that puts a placeholder wherever a text quotes one of the values.
func Hider(values []string, placeholder string) func(string) string {
	var secrets []string
	for _, value := range values {
		secrets = append(secrets, pieces(value)...)
	}
	// A shorter value would hide ordinary words, such as "true".
	const shortest = 6
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < shortest })
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, placeholder)
	}
	return strings.NewReplacer(pairs...).Replace
}

// pieces are the forms in which a log, read line by line, may quote a value.
func pieces(value string) []string {
	quoted := string(spec.MustJSON(value))
	found := append(strings.Split(value, "\n"), quoted[1:len(quoted)-1], url.QueryEscape(value))
	if pair := nameAndSecret.FindStringSubmatch(value); pair != nil {
		found = append(found, pair[1], base64.StdEncoding.EncodeToString([]byte(value)))
	}
	var document map[string]json.RawMessage // such as a Google service account's key
	if json.Unmarshal([]byte(value), &document) == nil {
		for name, raw := range document {
			var inner string
			if secretName.MatchString(name) && json.Unmarshal(raw, &inner) == nil {
				found = append(found, pieces(inner)...)
			}
		}
	}
	for i := range found {
		found[i] = strings.TrimSpace(found[i])
	}
	return found
}
