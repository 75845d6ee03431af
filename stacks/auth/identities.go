package auth

import (
	"cmp"
	"strings"

	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/store"
)

// identity is the person or token behind a caller's name.
type identity struct {
	name string
	// owner is empty for the admin token, for a pipeline, and for a token that nobody has been named for.
	owner string
	// issuer is the owner of whatever issued the token, and has seen its secret.
	issuer  string
	isToken bool
}

func (id identity) isPerson() bool { return strings.HasPrefix(id.name, personPrefix) }

func (id identity) isUnownedToken() bool { return id.isToken && id.owner == "" && id.issuer == "" }

func isReserved(name string) bool { return name == adminName || name == access.System }

// isAlias reports whether the name is one that only chat knows. Those of pipelines have a colon.
func (id identity) isAlias() bool {
	return !id.isToken && !isReserved(id.name) && !strings.Contains(id.name, ":")
}

// identityOf goes by name, so that it also finds a person in chat, who has the name of their token or sign-on.
func identityOf(q store.Queries, name string) (identity, error) {
	id, createdBy, err := ownerOf(q, name)
	if err != nil || createdBy == "" {
		return id, err
	}
	issuer, _, err := ownerOf(q, createdBy)
	id.issuer = issuer.owner
	return id, err
}

func ownerOf(q store.Queries, name string) (id identity, createdBy string, err error) {
	if id.name = name; id.isPerson() {
		id.owner = name
		return id, "", nil
	}
	token, err := q.Token(name)
	if token == nil {
		return id, "", err
	}
	id.owner, id.isToken = token.Owner, true
	return id, token.CreatedBy, nil
}

// CheckSecondPerson refuses an approval that the run's requester might have given.
func CheckSecondPerson(q store.Queries, requestedBy, approvedBy string) error {
	requester, err := identityOf(q, requestedBy)
	if err != nil {
		return err
	}
	approver, err := identityOf(q, approvedBy)
	if err != nil {
		return err
	}
	const advice = "so someone else must approve it"
	for _, pair := range [][2]identity{{requester, approver}, {approver, requester}} {
		switch a, b := pair[0], pair[1]; {
		case a.name == b.name:
			return api.Errorf(api.Forbidden, "%s asked for this run, "+advice, a.name)
		case samePerson(a.owner, cmp.Or(b.owner, b.name)):
			return api.Errorf(api.Forbidden, "%s asked for this run, and both that and %s belong to %s, "+advice,
				requester.name, approver.name, a.owner)
		case samePerson(a.issuer, b.owner):
			return api.Errorf(api.Forbidden, "%s asked for this run, and %s issued the token %s, "+advice,
				requester.name, b.owner, a.name)
		case a.isUnownedToken() && b.isPerson():
			return api.Errorf(api.Forbidden, "the token %s has no owner, so it may be %s's own: have an admin name its owner",
				a.name, b.name)
		case a.isAlias() && b.isPerson():
			return api.Errorf(api.Forbidden,
				"%s in chat may be %s: in chat.people, list them under their sign-on name or their token's", a.name, b.name)
		}
	}
	return nil
}

// samePerson takes a single sign-on ID with or without its prefix, and in any case.
func samePerson(a, b string) bool {
	return a != "" && strings.EqualFold(strings.TrimPrefix(a, personPrefix), strings.TrimPrefix(b, personPrefix))
}
