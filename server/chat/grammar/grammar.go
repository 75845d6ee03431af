// Package grammar reads what people type after /pool. It imports no Pulumi code.
package grammar

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/kballard/go-shellquote"

	"poolkeeper/programs/schema"
)

// MaxLength is the longest command, in bytes.
const MaxLength = 4000

// Verb is a command's first word.
type Verb string

// The verbs.
const (
	List     Verb = "list"
	Show     Verb = "show"
	Create   Verb = "create"
	Scale    Verb = "scale"
	Schedule Verb = "schedule"
	Extend   Verb = "extend"
	Preview  Verb = "preview"
	Refresh  Verb = "refresh"
	Delete   Verb = "delete"
	Approve  Verb = "approve"
	Reject   Verb = "reject"
	Continue Verb = "continue"
	RollBack Verb = "rollback"
	Cancel   Verb = "cancel"
	Help     Verb = "help"
)

// Command is a command that has the right shape for its verb.
type Command struct {
	Verb Verb
	// Target is a pool, as name or cluster/name, or a run. It is in lower case.
	Target string
	Args   Args
	// Reset asks Scale, or a new schedule, to go back to the spec's size.
	Reset bool
}

// Arg is one key=value.
type Arg struct{ Key, Value string }

// Args are in the order typed.
type Args []Arg

// Take removes an argument, and returns its value in lower case, as names are.
func (a *Args) Take(key string) string {
	i := slices.IndexFunc(*a, func(arg Arg) bool { return strings.EqualFold(arg.Key, key) })
	if i < 0 {
		return ""
	}
	value := (*a)[i].Value
	*a = slices.Delete(*a, i, i+1)
	return strings.ToLower(value)
}

type form struct {
	verb           Verb
	usage, purpose string
	needsTarget    bool
	// keys are those allowed, unless the verb takes a spec's fields.
	keys      []string
	takesSpec bool
}

var forms = []form{
	{verb: List, usage: "[CLUSTER] [team=…] [status=…]", purpose: "the pools you may see",
		keys: []string{"cluster", "team", "status", "after"}},
	{verb: Show, usage: "POOL | RUN", purpose: "a pool's nodes, spec and drift, or a run's plan", needsTarget: true},
	{verb: Create, usage: "CLUSTER/NAME size=3 machineType=… [ttl=8h] [team=…]", purpose: "plan a new pool",
		needsTarget: true, takesSpec: true},
	{verb: Scale, usage: "POOL size=5 | +2 | -2 | min=1 max=9 [for=4h] | reset", purpose: "plan a resize",
		needsTarget: true, keys: []string{"size", "by", "min", "max", "for"}},
	{
		verb: Schedule, usage: `POOL [cron="0 20 * * MON-FRI" timeZone=UTC size=0 | min=1 max=9 | reset] [remove=2 | clear]`,
		purpose: "list schedules, or plan adding or removing one", needsTarget: true,
		keys: []string{"cron", "timezone", "size", "min", "max", "remove"},
	},
	{verb: Extend, usage: "POOL [for=4h]", purpose: "put off the pool's expiry", needsTarget: true, keys: []string{"for"}},
	{verb: Preview, usage: "POOL [machineType=… ttl=8h repairDrift=true labels.tier=gold …]",
		purpose: "plan any other change", needsTarget: true, takesSpec: true},
	{verb: Refresh, usage: "POOL", purpose: "read the pool from its cloud", needsTarget: true},
	{verb: Delete, usage: "POOL", purpose: "plan a deletion", needsTarget: true},
	{verb: Approve, usage: "[RUN]", purpose: "approve a run, or list those waiting or paused"},
	{verb: Reject, usage: "RUN", purpose: "reject a waiting run", needsTarget: true},
	{verb: Continue, usage: "RUN", purpose: "have a paused run try again", needsTarget: true},
	{verb: RollBack, usage: "RUN", purpose: "have a paused run put the old pool back", needsTarget: true},
	{verb: Cancel, usage: "RUN", purpose: "stop a run", needsTarget: true},
	{verb: Help, purpose: "this list"},
}

func (f form) String() string { return strings.TrimSpace("/pool " + string(f.verb) + " " + f.usage) }

// Usage describes every command, one a line.
func Usage() (lines []string) {
	for _, f := range forms {
		lines = append(lines, fmt.Sprintf("%s – %s", f, f.purpose))
	}
	return lines
}

var (
	signed = regexp.MustCompile(`^[-+][0-9]+$`)
	runID  = regexp.MustCompile(`^run-[a-z2-7]{16}$`)
	// Each kind of link keeps the text that was typed: <url|text>, <url> and [text](url).
	link = regexp.MustCompile(`<(?:https?|mailto|tel):[^<>|\s]*\|([^<>]*)>|<(https?:[^<>|\s]*)>|\[([^\[\]]*)\]\((?:https?|mailto):[^()\s]*\)`)
	// Slack escapes three characters, and keyboards curl quotes.
	asTyped = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&", "‘", "'", "’", "'", "“", `"`, "”", `"`, "„", `"`)
)

// IsRun reports whether a target names a run.
func IsRun(target string) bool { return runID.MatchString(target) }

// Parse reads a command. An empty one asks for help. Its error is always schema.Problems.
func Parse(text string) (Command, error) {
	words, err := split(text)
	if err != nil || len(words) == 0 {
		return Command{Verb: Help}, err
	}
	f, err := formOf(words[0])
	if err != nil || f.verb == Help {
		return Command{Verb: Help}, err
	}
	command := Command{Verb: f.verb}
	for _, word := range words[1:] {
		if err := command.add(f, word); err != nil {
			return Command{}, err
		}
	}
	unclearScale := f.verb == Scale && command.Reset == (len(command.Args) > 0) // It takes reset or arguments.
	if f.needsTarget && command.Target == "" || unclearScale {
		return Command{}, schema.Invalid("", "expected %s", f)
	}
	return command, nil
}

func split(text string) ([]string, error) {
	if len(text) > MaxLength {
		return nil, schema.Invalid("", "a command may have at most %d bytes", MaxLength)
	}
	text = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		return r
	}, asTyped.Replace(link.ReplaceAllString(text, "$1$2$3")))
	words, err := shellquote.Split(text)
	if err != nil {
		return nil, schema.Invalid("", "a quote is not closed, or the command ends in a backslash")
	}
	for i, word := range words {
		// Copying from a message brings its code marks along.
		if len(word) > 2 && word[0] == '`' && word[len(word)-1] == '`' {
			words[i] = word[1 : len(word)-1]
		}
	}
	return words, nil
}

// undashed lets --size=3 be size=3, even once the keyboard has made one long dash of the two.
func undashed(word string) string { return strings.TrimLeft(word, "-–—") }

func formOf(word string) (form, error) {
	var verbs []string
	for _, f := range forms {
		if strings.EqualFold(undashed(word), string(f.verb)) {
			return f, nil
		}
		verbs = append(verbs, string(f.verb))
	}
	hint := schema.Suggest(word, verbs)
	if hint == "" {
		hint = "; /pool help lists them"
	}
	return form{}, schema.Invalid("", "there is no command %.40q%s", word, hint)
}

func (c *Command) add(f form, word string) error {
	key, value, isArg := strings.Cut(word, "=")
	switch key = undashed(key); {
	case isArg && key != "":
	case !isArg && c.Target == "":
		c.Target = strings.ToLower(word)
		return nil
	case (f.verb == Scale || f.verb == Schedule) && strings.EqualFold(word, "reset"):
		c.Reset = true
		return nil
	case f.verb == Scale && word != "" && strings.Trim(word, "0123456789") == "":
		key, value = "size", word
	case f.verb == Scale && signed.MatchString(word):
		key, value = "by", word
	case f.verb == Schedule && strings.EqualFold(word, "clear"):
		key, value = "remove", All
	case f.verb == Extend && !isArg:
		key, value = "for", word
	default:
		return schema.Invalid("", "did not expect %.40q: write %s", word, f)
	}
	if !f.takesSpec {
		if key = strings.ToLower(key); !slices.Contains(f.keys, key) {
			return schema.Invalid("", "%s takes no %.40q%s", f.verb, key, schema.Suggest(key, f.keys))
		}
		if strings.TrimSpace(value) == "" {
			return schema.Invalid(key, "has no value: give it one, or leave it out")
		}
	}
	if slices.ContainsFunc(c.Args, func(arg Arg) bool { return arg.Key == key }) {
		return schema.Invalid("", "%.40q is given twice", key)
	}
	c.Args = append(c.Args, Arg{key, value})
	return nil
}
