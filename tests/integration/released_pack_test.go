//go:build integration

package integration

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "poolkeeper/tests/harness"
	"poolkeeper/tests/released"
)

var (
	// sourceFolder is where the program was built, which Pulumi records with each resource.
	sourceFolder = regexp.MustCompile(`project:///[^"]*/`)
	// stateRow is a file of Pulumi's state in a dump.
	stateRow = regexp.MustCompile(`\{"data":"[A-Za-z0-9+/=]+"\}`)
	// localLines tie a dump to one role, or to a recent psql.
	localLines = regexp.MustCompile(`(?m)^(--.*|ALTER .* OWNER TO .*|\\(un)?restrict .*)$\n?`)
	// transient files name a process, a port or the day of writing.
	transient = regexp.MustCompile(`^data/(processes/.*|records\.db-shm|sandbox/clock|sandbox/\w+/faults\.json)$`)
)

// packFixture archives what a killed service has left. SQLite's files stay byte for byte, with their write-ahead log.
func packFixture(s *Service, notes released.Notes, archive string) {
	t := s.TB
	encoded, err := json.MarshalIndent(notes, "", " ")
	Check(t, err)
	files := map[string][]byte{released.NotesFile: encoded}
	Check(t, fs.WalkDir(os.DirFS(s.Dir), "data", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || transient.MatchString(name) {
			return err
		}
		if files[name], err = os.ReadFile(s.Path(name)); strings.HasPrefix(name, "data/state/") {
			files[name] = withoutSourceFolder(files[name])
		}
		return err
	}))
	if s.Database != nil {
		files[released.DumpFile] = portableDump(s)
	}
	for name, data := range files {
		checkPortable(s, name, data)
	}
	Check(t, os.WriteFile(archive, tarball(t, files), 0o644))
}

func withoutSourceFolder(state []byte) []byte {
	return sourceFolder.ReplaceAll(state, []byte("project:///"))
}

func portableDump(s *Service) []byte {
	dump := localLines.ReplaceAll([]byte(s.Database.Dump()+"\n"), nil)
	return stateRow.ReplaceAllFunc(dump, func(row []byte) []byte {
		var file struct{ Data []byte }
		Check(s.TB, json.Unmarshal(row, &file))
		state := withoutSourceFolder(file.Data)
		checkPortable(s, "a file of the state", state) // the dump's own check cannot see through base64
		return []byte(`{"data":"` + base64.StdEncoding.EncodeToString(state) + `"}`)
	})
}

func checkPortable(s *Service, name string, data []byte) {
	build := filepath.Dir(filepath.Dir(*releasedBinary))
	for _, local := range []string{os.TempDir(), os.Getenv("HOME"), Root(), build, "/pkg/mod", "/.."} {
		if bytes.Contains(data, []byte(local+"/")) {
			s.TB.Fatalf("%s would hold the path %s", name, local)
		}
	}
}

// tarball does not use AddFS, which would record the machine's user.
func tarball(tb testing.TB, files map[string][]byte) []byte {
	var compressed bytes.Buffer
	zipper, err := gzip.NewWriterLevel(&compressed, gzip.BestCompression)
	Check(tb, err)
	archive := tar.NewWriter(zipper)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		Check(tb, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(files[name]))}))
		_, err := archive.Write(files[name])
		Check(tb, err)
	}
	Check(tb, archive.Close())
	Check(tb, zipper.Close())
	return compressed.Bytes()
}
