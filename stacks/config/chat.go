package config

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/access"
)

// The chat platforms, as the audit log names them.
const (
	SlackInterface      = "slack"
	MattermostInterface = "mattermost"
)

// Chat connects the /pool command.
type Chat struct {
	Slack      *Slack      `json:"slack,omitempty"`
	Mattermost *Mattermost `json:"mattermost,omitempty"`
	// People are keyed by caller name, so that one person is the same in every interface.
	People map[string]Person `json:"people,omitempty"`
}

// Slack is a Slack app. SigningSecret turns on its HTTP routes, and AppToken Socket Mode.
type Slack struct {
	BotToken      string `json:"botToken"`
	SigningSecret string `json:"signingSecret,omitempty"`
	AppToken      string `json:"appToken,omitempty"`
	// URL serves the Web API under /api/, and HooksURL the reply URLs.
	URL      string `json:"url,omitempty"`
	HooksURL string `json:"hooksUrl,omitempty"`
}

// Mattermost is a slash command and a bot account on one server.
type Mattermost struct {
	URL          string `json:"url"`
	CommandToken string `json:"commandToken"`
	BotToken     string `json:"botToken"`
}

// Person is someone who may use the command. Accounts go by ID, since a user name can change hands.
type Person struct {
	Slack      string         `json:"slack,omitempty" pattern:"^[UW][A-Z0-9]{2,30}$" patternDescription:"a member ID such as U012AB3CD"`
	Mattermost string         `json:"mattermost,omitempty" pattern:"^[a-z0-9]{26}$" patternDescription:"a user ID of 26 letters and digits"`
	Grants     []access.Grant `json:"grants"`
}

func (p Person) account(platform string) string {
	if platform == SlackInterface {
		return p.Slack
	}
	return p.Mattermost
}

// Caller returns the person who has an account. An unknown account gets no grants, and a name that no person can have.
func (c Chat) Caller(platform, account string) (caller access.Caller, known bool) {
	for name, person := range c.People {
		if account != "" && person.account(platform) == account {
			return access.Caller{Name: name, Grants: person.Grants, Interface: platform}, true
		}
	}
	return access.Caller{Name: platform + ":" + account, Interface: platform}, false
}

func (s Source) completeChat(c *Config) (problems schema.Problems) {
	secret := func(field string, value *string) {
		if *value = strings.TrimSpace(s.expand(&problems, field, *value)); *value == "" && !mentions(problems, field) {
			problems.Addf(field, "required")
		}
	}
	address := func(field string, value *string) {
		if *value = strings.TrimRight(s.expand(&problems, field, *value), "/"); !isSafeFromTampering(*value) {
			problems.Addf(field,
				"expected an https URL, since chat secrets travel to it; only a loopback address may use http")
		}
	}
	if slack := c.Chat.Slack; slack != nil {
		secret("chat.slack.botToken", &slack.BotToken)
		if slack.SigningSecret == "" && slack.AppToken == "" {
			problems.Addf("chat.slack", "give signingSecret to take requests over HTTP, or appToken for Socket Mode")
		}
		if slack.SigningSecret != "" {
			secret("chat.slack.signingSecret", &slack.SigningSecret)
		}
		if slack.AppToken != "" {
			secret("chat.slack.appToken", &slack.AppToken)
		}
		slack.URL = cmp.Or(slack.URL, "https://slack.com")
		slack.HooksURL = cmp.Or(slack.HooksURL, "https://hooks.slack.com")
		address("chat.slack.url", &slack.URL)
		address("chat.slack.hooksUrl", &slack.HooksURL)
	}
	if mattermost := c.Chat.Mattermost; mattermost != nil {
		address("chat.mattermost.url", &mattermost.URL)
		secret("chat.mattermost.commandToken", &mattermost.CommandToken)
		secret("chat.mattermost.botToken", &mattermost.BotToken)
		if !isSafeFromTampering(c.PublicURL) {
			problems.Addf("chat.mattermost",
				"set publicUrl to the https address at which Mattermost reaches poolkeeper: its buttons post there")
		}
	}
	return append(problems, c.checkChatPeople()...)
}

// ssoName is the caller name of someone who uses single sign-on.
var ssoName = regexp.MustCompile(`^oidc:\S{1,255}$`)

func (c *Config) checkChatPeople() (problems schema.Problems) {
	owners := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(c.Chat.People)) {
		person, at := c.Chat.People[name], "chat.people."+name
		if spec.CheckName("", name) != nil && !ssoName.MatchString(name) || name == "admin" || name == "poolkeeper" {
			problems.Addf(at, "use the name of the person's token, or oidc: and their single sign-on ID; "+
				"admin and poolkeeper are taken")
		}
		if person.Slack == "" && person.Mattermost == "" {
			problems.Addf(at, "give the person's ID under slack, mattermost or both")
		}
		for _, platform := range []string{SlackInterface, MattermostInterface} {
			account := person.account(platform)
			if owner, taken := owners[account]; taken && account != "" {
				problems.Addf(at+"."+platform, "%s has the same ID", owner)
			}
			owners[account] = name
		}
		problems = append(problems, c.CheckGrants(at+".grants", person.Grants)...)
	}
	return problems
}

func mentions(problems schema.Problems, field string) bool {
	return slices.ContainsFunc(problems, func(p schema.FieldError) bool { return p.Field == field })
}
