package main

import (
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"poolkeeper/server/signin"
	"poolkeeper/stacks/config"
	"poolkeeper/web"
)

const adminTokenFile = "admin-token"

// printGreeting tells a person how to make a first request. It says where the admin
// token is and never prints it, since this output ends up in logs.
func (f serveFlags) printGreeting(address net.Addr, c *config.Config, pages *web.Pages, log *slog.Logger) {
	url := "https://" + address.String()
	if f.tlsCert == "" {
		url = "http://" + address.String()
		if !address.(*net.TCPAddr).IP.IsLoopback() {
			log.Warn("listening beyond loopback without TLS: tokens cross the network in the clear unless a proxy encrypts them")
		}
	}
	token := "$POOLKEEPER_ADMIN_TOKEN"
	if os.Getenv("POOLKEEPER_ADMIN_TOKEN") == "" {
		token = "$(cat '" + strings.ReplaceAll(filepath.Join(f.data.String(), adminTokenFile), "'", `'\''`) + "')"
	}
	authorization := `-H "Authorization: Bearer ` + token + `"`
	text := fmt.Sprintf("poolkeeper is listening on %s\n\nSign in by sending the admin token:\n\n  curl %s %s/v1/clusters\n\n",
		url, authorization, url)
	if f.sandbox {
		text += fmt.Sprintf("The sandbox is on: its five clusters are make-believe. Create a pool in one:\n\n"+
			`  curl -X PUT %s -d '{"size": 3, "machineType": "gp1_xs"}' '%s/v1/clusters/scaleway/pools/demo?wait=1m'`+"\n\n",
			authorization, url)
	}
	// The link is an admin's sign-in, so it is never printed where it could reach a real cluster.
	if !slices.ContainsFunc(c.ClusterNames(), func(name string) bool { return !c.Clusters[name].IsSandbox() }) {
		text += fmt.Sprintf("Or open the web pages. This link signs you in once, within %.0f minutes:\n\n  %s%s\n\n",
			signin.LinkLife.Minutes(), url, pages.SignInLink())
	}
	fmt.Print(text)
}
