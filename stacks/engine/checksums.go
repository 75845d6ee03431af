package engine

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// maxChecksumFile is far above the few lines that a release has.
const maxChecksumFile = 1 << 20

// checksums are those of an archive. Publishers list SHA-1 today, and pins are SHA-256.
type checksums struct{ sha1, sha256 hash.Hash }

func newChecksums() checksums { return checksums{sha1.New(), sha256.New()} }

func hexOf(sum hash.Hash) string { return hex.EncodeToString(sum.Sum(nil)) }

// checksumsURL is beside the archive, on a mirror too. Only GitHub's API gives files by number instead.
func (r Release) checksumsURL(archive *http.Request) string {
	name := fmt.Sprintf("pulumi-%s_%s_checksums.txt", r.Name, r.Version)
	repository, isAsset := strings.CutPrefix(archive.URL.Path, "/repos/")
	if isAsset && archive.URL.Host == "api.github.com" {
		repository, _, _ = strings.Cut(repository, "/releases/")
		return fmt.Sprintf("https://github.com/%s/releases/download/v%s/%s", repository, r.Version, name)
	}
	return archive.URL.JoinPath("..", name).String()
}

// checkPublished compares an archive with its publisher's list, which is in the format of shasum.
func (r Release) checkPublished(ctx context.Context, archive *http.Request, sums checksums) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.checksumsURL(archive), nil)
	if err != nil {
		return err
	}
	body, _, err := get(request)
	if err != nil {
		return fmt.Errorf("get the publisher's checksums: %w", err)
	}
	defer closeAll(body)
	list, err := io.ReadAll(io.LimitReader(body, maxChecksumFile))
	if err != nil {
		return fmt.Errorf("get the publisher's checksums: %w", err)
	}
	for line := range strings.Lines(string(list)) {
		fields := strings.Fields(line)
		if len(fields) != 2 || path.Base(strings.TrimPrefix(fields[1], "*")) != r.archiveName() {
			continue
		}
		if published := strings.ToLower(fields[0]); published != hexOf(sums.sha1) && published != hexOf(sums.sha256) {
			return fmt.Errorf("%s does not have the checksum in %s", r.archiveName(), request.URL.Redacted())
		}
		return nil
	}
	return fmt.Errorf("%s has no checksum for %s", request.URL.Redacted(), r.archiveName())
}

// checkPinned refuses an archive that differs from the first of its name, and remembers the first.
func (r Release) checkPinned(pins string, sums checksums) error {
	file, sum := filepath.Join(pins, r.archiveName()+".sha256"), hexOf(sums.sha256)
	pinned, err := os.ReadFile(file)
	switch {
	case errors.Is(err, fs.ErrNotExist) || err == nil && len(pinned) == 0:
		return os.WriteFile(file, []byte(sum+"  "+r.archiveName()+"\n"), 0o644)
	case err == nil && !strings.HasPrefix(strings.ToLower(string(pinned)), sum):
		return fmt.Errorf("%s is not what it was when it was first downloaded: "+
			"if its publisher has rebuilt it, delete %s", r.archiveName(), file)
	}
	return err
}
