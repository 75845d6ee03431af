package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func kubeconfig(user string) string {
	return `current-context: first
contexts: [{name: first, context: {cluster: first, user: me}}, {name: second, context: {cluster: second, user: me}}]
clusters: [{name: first, cluster: {server: "https://first.example"}},
  {name: second, cluster: {server: "https://second.example"}}]
users: [{name: me, user: {` + user + `}}]`
}

func TestKubeconfig(t *testing.T) {
	const secret = "a-secret"
	for name, c := range map[string]struct{ file, context, want string }{
		"the current context":    {kubeconfig("token: " + secret), "", "reaches https://first.example true"},
		"another context":        {kubeconfig("token: " + secret), "second", "reaches https://second.example true"},
		"a token file beside it": {kubeconfig("tokenFile: token"), "", "reaches https://first.example true"},
		"a missing token file":   {kubeconfig("tokenFile: absent"), "", "absent: no such file"},
		"a missing context":      {kubeconfig("token: " + secret), "third", `has no context "third"`},
		"an empty file":          {"", "", `has no context ""`},
		"a missing user":         {strings.Replace(kubeconfig(""), "name: me", "name: you", 1), "", "lacks the user"},
		"a helper": {kubeconfig("exec: {command: scw, args: [" + secret + "]}"),
			"", "poolkeeper runs none"},
		"an auth provider": {kubeconfig("auth-provider: {name: oidc}"), "", "poolkeeper runs none"},
		"something else":   {"kind: " + secret, "", "is not a kubeconfig"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for file, text := range map[string]string{"kubeconfig": c.file, "token": secret} {
				if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			loaded, err := source(dir).Parse(fmt.Appendf(nil, "%s    kubeconfig: kubeconfig\n    kubeContext: %q",
				paris, c.context))
			got := fmt.Sprint(err)
			if err == nil {
				client, _, _ := loaded.Clusters["paris"].ReadKubeconfig()
				got = fmt.Sprintln("reaches", client.Host, client.BearerToken == secret)
			} else if !strings.Contains(got, "config.yaml:5: clusters.paris.kubeconfig: ") {
				t.Errorf("got %q, want the file and line", got)
			}
			if !strings.Contains(got, c.want) || strings.Contains(got, secret) {
				t.Errorf("got %q, want %q and no secret", got, c.want)
			}
		})
	}
}
