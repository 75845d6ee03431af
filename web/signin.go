package web

import "regexp"

const linkPath = "/signin/link"

// SignInLink returns a path that signs one browser in as the admin, within signin.LinkLife.
func (p *Pages) SignInLink() string { return linkPath + "?code=" + p.gate.NewLinkCode() }

// ownPage matches the paths of these pages, and nothing that a browser could take for another site.
var ownPage = regexp.MustCompile(`^(/|(/[-a-z0-9]+)+)(\?[!-~]*)?$`)

// destination is where to go after signing in.
func destination(next string) string {
	if ownPage.MatchString(next) {
		return next
	}
	return "/"
}

func (v *visit) signInPage() error { return v.showSignIn(nil) }

func (v *visit) showSignIn(failure error) error {
	return v.show("signin", "Sign in", struct {
		Next string
		OIDC bool
	}{destination(v.param("next")), v.service.Config().OIDC() != nil}, failure)
}

func (v *visit) finishSignIn(next string, err error) error {
	if err != nil {
		return v.showSignIn(err)
	}
	return v.redirect(destination(next))
}

func (v *visit) signInWithToken() error {
	return v.finishSignIn(v.param("next"), v.gate.WithToken(v.w, v.r, v.r.PostForm.Get("token")))
}

func (v *visit) signInWithLink() error {
	err := v.gate.WithLink(v.w, v.r, v.param("code"))
	if _, signedOut := v.gate.Session(v.r); signedOut == nil {
		err = nil // A second click, in the browser that used the link.
	}
	return v.finishSignIn("/", err)
}

func (v *visit) beginOIDC() error {
	issuerPage, err := v.gate.BeginOIDC(v.w, v.r, destination(v.param("next")))
	if err != nil {
		return v.showSignIn(err)
	}
	return v.redirect(issuerPage)
}

func (v *visit) finishOIDC() error { return v.finishSignIn(v.gate.FinishOIDC(v.w, v.r)) }

func (v *visit) signOut() error {
	if err := v.gate.SignOut(v.w, v.r, v.session); err != nil {
		return err
	}
	return v.redirect("/signin")
}
