package main

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) tokenCommand() *cobra.Command {
	var (
		grants []string
		life   length
		owner  string
	)
	create := a.command("create NAME --grant ROLE:TEAM:CLUSTER", "Issue a token, and print its secret", cobra.ExactArgs(1),
		func(ctx context.Context, args []string) error {
			return a.CreateToken(ctx, args[0], owner, grants, life.duration())
		})
	create.Flags().StringArrayVar(&grants, "grant", nil,
		"a `ROLE:TEAM:CLUSTER`, with * for all teams or clusters; may be repeated")
	create.Flags().Var(&life, "expires-in", "how long the token lasts, such as 12h or 30d (default: 90d)")
	create.Flags().StringVar(&owner, "owner", "",
		"whom it belongs to: a single sign-on `ID`, or a name such as ci (default: you)")
	cobra.CheckErr(create.MarkFlagRequired("grant"))

	token := &cobra.Command{Use: "token", Short: "Manage tokens"}
	token.AddCommand(create,
		a.command("list", "List tokens", cobra.NoArgs,
			func(ctx context.Context, _ []string) error { return a.ListTokens(ctx) }),
		a.command("revoke NAME", "End a token at once", cobra.ExactArgs(1),
			func(ctx context.Context, args []string) error { return a.RevokeToken(ctx, args[0]) }),
		a.command("owner NAME OWNER", "Say whom a token belongs to", cobra.ExactArgs(2),
			func(ctx context.Context, args []string) error { return a.SetTokenOwner(ctx, args[0], args[1]) }),
		a.command("release NAME", "Let a token that a restore has held work again", cobra.ExactArgs(1),
			func(ctx context.Context, args []string) error { return a.ReleaseToken(ctx, args[0]) }),
	)
	return token
}
