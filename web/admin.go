package web

import (
	"context"
	"strings"

	"poolkeeper/programs/schema"
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/store"
	"poolkeeper/web/form"
)

func (v *visit) audit() error {
	entries, err := v.service.Auth.Audit(v.r.Context(), v.session.Caller, store.AuditFilter{
		Caller: strings.TrimSpace(v.param("caller")), Cluster: v.name("cluster"), Pool: v.name("pool"), Paging: v.paging(),
	})
	if err != nil {
		return err
	}
	return v.show("audit", "Audit log", entries, nil)
}

var tokenSchema = schema.Of[api.TokenRequest]()

type tokensPage struct {
	Tokens api.Page[api.Token]
	// Created has its secret, which this page alone shows.
	Created *api.Token
	Fields  *form.Field
}

func (v *visit) tokens() error {
	doc, err := form.Read(tokenSchema, v.r.PostForm)
	if err != nil {
		return err
	}
	var (
		page    tokensPage
		failure error
	)
	if v.posted() && v.param("do") != "add" {
		if page.Created, failure = v.createToken(doc); failure == nil {
			doc = form.Document{}
		}
	}
	if page.Tokens, err = v.service.Auth.Tokens(v.r.Context(), v.session.Caller, v.paging()); err != nil {
		return err
	}
	page.Fields = form.Layout{
		Schema: tokenSchema, First: []string{"role", "team"}, Problems: v.problems(failure),
	}.Fields(doc)
	return v.show("tokens", "Tokens", page, failure)
}

func (v *visit) createToken(doc form.Document) (*api.Token, error) {
	text, err := doc.Text()
	if err != nil {
		return nil, err
	}
	token, err := v.service.Auth.CreateToken(v.r.Context(), v.session.Caller, []byte(text))
	if err != nil {
		return nil, err
	}
	return &token, nil
}

func changeToken(change func(context.Context, access.Caller, string) error) func(*visit) error {
	return func(v *visit) error {
		if err := change(v.r.Context(), v.session.Caller, v.r.PathValue("name")); err != nil {
			return err
		}
		return v.redirect("/tokens")
	}
}
