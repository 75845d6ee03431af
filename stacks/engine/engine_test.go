package engine

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"poolkeeper/localbackend"
	"poolkeeper/programs/cloud"
)

func TestRedactor(t *testing.T) {
	redact := Redactor(map[string]string{
		"OS_PASSWORD": `p@ss "word"`, "OS_INSECURE": "true", "OS_REGION_NAME": "RegionOne", "ANYTHING_ELSE": "unlisted",
		"HTTPS_PROXY":        "http://user:proxy-password@127.0.0.1:3128",
		"RANCHER_TOKEN_KEY":  "token-abc:secondhalf",
		"GOOGLE_CREDENTIALS": `{"type": "service_account", "private_key": "first line\nsecond line\n"}`,
	})
	for _, secret := range []string{
		`p@ss "word"`, `p@ss \"word\"`, "p%40ss+%22word%22", "unlisted", "proxy-password",
		"token-abc:secondhalf", "secondhalf", "dG9rZW4tYWJjOnNlY29uZGhhbGY=", "second line",
		`first line\nsecond line\n`,
	} {
		if got := redact("<" + secret + ">"); got != "<[redacted]>" {
			t.Errorf("%s came out as %s", secret, got)
		}
	}
	if harmless := "true in RegionOne, as a service_account, through 127.0.0.1:3128"; redact(harmless) != harmless {
		t.Errorf("got %q, want it unchanged", redact(harmless))
	}
}

func TestPluginDownload(t *testing.T) {
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	files := tar.NewWriter(compressed)
	err := files.AddFS(fstest.MapFS{"pulumi-resource-scaleway": {Data: []byte("the plugin"), Mode: 0o755}})
	if err := errors.Join(err, files.Close(), compressed.Close()); err != nil {
		t.Fatal(err)
	}
	var requests atomic.Int32
	name := fmt.Sprintf("pulumi-resource-scaleway-v1.53.0-%s-%s.tar.gz", runtime.GOOS, runtime.GOARCH)
	stalling, giveUp := context.WithCancel(t.Context())
	ended := make(chan struct{})
	publisher := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.Contains(r.URL.Path, "-gcp-"):
			giveUp()
			<-ended
			http.NotFound(w, r)
		case r.URL.Path == "/pulumi-scaleway_1.53.0_checksums.txt":
			_, _ = fmt.Fprintf(w, "%x *%s\r\n", sha256.Sum256(archive.Bytes()), name)
		case r.URL.Path != "/"+name:
			http.NotFound(w, r)
		case requests.Add(1) == 1:
			_, _ = w.Write(archive.Bytes()[:archive.Len()/2])
		default:
			_, _ = w.Write(archive.Bytes())
		}
	}))
	defer publisher.Close()
	e := &Engine{Data: localbackend.DataDir(t.TempDir())}
	fetch := func(version string) (launch, error) {
		return e.launchFor(t.Context(), Target{},
			cloud.Plugin{Name: "scaleway", Version: version, DownloadURL: publisher.URL})
	}

	// This download stalls for the rest of the test, and holds up neither its caller nor another plugin.
	stalled := cloud.Plugin{Name: "gcp", Version: "1.0.0", DownloadURL: publisher.URL}
	if _, err := e.launchFor(stalling, Target{}, stalled); !errors.Is(err, context.Canceled) {
		t.Errorf("a run that was canceled during a download: got %v", err)
	}
	defer func() {
		close(ended)
		if _, err := e.launchFor(t.Context(), Target{}, stalled); err == nil {
			t.Error("a download that failed was accepted")
		}
	}()

	if _, err := fetch("9.9.9"); err == nil ||
		!strings.Contains(err.Error(), "download the scaleway plugin 9.9.9: 404") {
		t.Errorf("a version that is not published: got %v", err)
	}
	if _, err := fetch("1.53.0"); err == nil {
		t.Error("half an archive was accepted")
	}
	for range 2 {
		l, err := fetch("1.53.0")
		if err != nil {
			t.Fatal(err)
		}
		if info, err := os.Stat(l.Command[0]); err != nil || info.Mode()&0o100 == 0 ||
			info.Size() != int64(len("the plugin")) {
			t.Fatalf("got %v, %v, want the whole executable", info, err)
		}
	}
	if requests.Load() != 2 {
		t.Errorf("got %d requests, want the one that failed and one more", requests.Load())
	}
}

func TestWhereChecksumsAre(t *testing.T) {
	release := Release{Name: "upcloud", Version: "0.18.0"}
	const releases = "UpCloudLtd/pulumi-upcloud/releases/"
	for archive, folder := range map[string]string{
		"https://api.github.com/repos/" + releases + "assets/1": "https://github.com/" + releases + "download/v0.18.0/",
		"https://get.pulumi.com/releases/plugins/a.tar.gz":      "https://get.pulumi.com/releases/plugins/",
	} {
		got := release.checksumsURL(httptest.NewRequest(http.MethodGet, archive, nil))
		want := folder + "pulumi-upcloud_0.18.0_checksums.txt"
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
