package engine

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/archive"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"poolkeeper/programs/cloud"
)

// downloadLimit bounds the fetching of one plugin.
const downloadLimit = 10 * time.Minute

func executable(plugin cloud.Plugin) string { return "pulumi-resource-" + plugin.Name }

// download fetches a plugin, unless folder has it. Callers share one download, which none of them can cancel.
func (e *Engine) download(ctx context.Context, plugin cloud.Plugin, folder string) error {
	isThere := func() bool {
		_, err := os.Stat(filepath.Join(folder, executable(plugin)))
		return err == nil
	}
	if isThere() {
		return nil
	}
	done := e.downloads.DoChan(folder, func() (any, error) {
		if isThere() {
			return nil, nil
		}
		release := Release{Plugin: plugin, OS: runtime.GOOS, Arch: runtime.GOARCH}
		return nil, release.Fetch(context.WithoutCancel(ctx), folder, e.Data.Plugins())
	})
	select {
	case result := <-done:
		return result.Err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Release is a plugin as built for one platform.
type Release struct {
	cloud.Plugin
	OS, Arch string
}

func (r Release) archiveName() string {
	return fmt.Sprintf("%s-v%s-%s-%s.tar.gz", executable(r.Plugin), r.Version, r.OS, r.Arch)
}

// Fetch puts the plugin from its publisher into a folder, whole and verified or not at all.
// The checksum that it first had is kept under pins, and it must have that ever after.
func (r Release) Fetch(ctx context.Context, folder, pins string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, downloadLimit,
		fmt.Errorf("the download took more than %s", downloadLimit))
	defer cancel()
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	partial, err := os.MkdirTemp(folder, "partial-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(partial) }() // What is left of it does no harm.
	file, err := os.Create(filepath.Join(partial, r.archiveName()))
	if err != nil {
		return err
	}
	defer closeAll(file)
	sums := newChecksums()
	from, err := r.copyArchive(ctx, io.MultiWriter(file, sums.sha1, sums.sha256))
	if err != nil {
		return err
	}
	if err := r.checkPublished(ctx, from, sums); err != nil {
		return err
	}
	if err := r.checkPinned(pins, sums); err != nil {
		return err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if err := archive.ExtractTGZ(file, partial); err != nil {
		return err
	}
	// Whoever fetches it may not be the service's user.
	unpacked := filepath.Join(partial, executable(r.Plugin))
	if err := os.Chmod(unpacked, 0o755); err != nil {
		return err
	}
	return os.Rename(unpacked, filepath.Join(folder, executable(r.Plugin)))
}

// copyArchive downloads from wherever Pulumi would, and returns the request that the archive answered.
func (r Release) copyArchive(ctx context.Context, to io.Writer) (from *http.Request, _ error) {
	version, err := semver.Parse(r.Version)
	if err != nil {
		return nil, err
	}
	source, err := workspace.PluginDescriptor{
		Name: r.Name, Kind: apitype.ResourcePlugin, Version: &version, PluginDownloadURL: r.DownloadURL,
	}.GetSource()
	if err != nil {
		return nil, err
	}
	body, _, err := source.Download(ctx, version, r.OS, r.Arch,
		func(request *http.Request) (io.ReadCloser, int64, error) {
			from = request
			return get(request)
		})
	if err != nil {
		return nil, err
	}
	defer closeAll(body)
	_, err = io.Copy(to, body)
	return from, err
}

func get(request *http.Request) (io.ReadCloser, int64, error) {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, 0, err
	}
	if response.StatusCode != http.StatusOK {
		closeAll(response.Body)
		return nil, 0, fmt.Errorf("%s from %s", response.Status, request.URL.Redacted())
	}
	return response.Body, response.ContentLength, nil
}
