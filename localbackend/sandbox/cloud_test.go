package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestOutsideChangesAreChecked(t *testing.T) {
	s := newStack(t, scaleway)
	_, err := Open(t.TempDir(), "aws")
	s.fails(err, `no provider "aws"`)
	_, err = s.cloud.Add(props{"nodeType": "gp1_xs", "size": 1})
	s.fails(err, "name is required")
	s.fails(s.cloud.Remove("../web"), "no pool")
	s.ok(s.up(""))
	s.fails(s.cloud.Resize("web", -1), "quota")
	s.fails(s.cloud.Edit("web", func(outputs props) { outputs["name"] = "other" }), "cannot be renamed")
	s.wantSizes(2)
}

func TestRecreatedPoolHasAnotherID(t *testing.T) {
	s := newStack(t, openstack)
	s.ok(s.up(""))
	s.ok(s.cloud.Remove("web"))
	must(s.cloud.Add(s.base))
	s.ok(s.destroy())
	s.wantSizes(2)
}

func TestConcurrentEditsAllCount(t *testing.T) {
	s := newStack(t, upcloud)
	s.ok(s.up(""))
	var editors sync.WaitGroup
	for range 20 {
		editors.Go(func() {
			cloud := must(Open(filepath.Dir(s.cloud.dir), "upcloud"))
			if err := cloud.Edit("web", func(outputs props) {
				outputs["nodeCount"] = asInt(outputs["nodeCount"]) + 1
			}); err != nil {
				t.Error(err)
			}
		})
	}
	editors.Wait()
	s.wantSizes(22)
}

func TestFilesArePrivate(t *testing.T) {
	s := newStack(t, scaleway)
	s.ok(s.up(""))
	s.ok(filepath.WalkDir(s.cloud.dir, func(path string, entry fs.DirEntry, err error) error {
		s.equal(path+" group and other bits", must(entry.Info()).Mode()&0o077, fs.FileMode(0))
		return err
	}))
}

func TestWriteLogIsBoundedAndSurvivesATornLine(t *testing.T) {
	s := newStack(t, scaleway)
	s.ok(os.WriteFile(filepath.Join(s.cloud.dir, writeLog), []byte(`{"Op":"cre`), 0o600))
	names := func() (all string) {
		for _, w := range must(s.cloud.Writes()) {
			all += w.Name
		}
		return all
	}
	s.ok(s.cloud.logWrite(Write{Name: "a"}))
	s.equal("writes", names(), "a")
	for _, name := range []string{"b", "c", "d"} {
		s.ok(s.cloud.logWrite(Write{Name: name, Inputs: props{"padding": strings.Repeat("x", writeLogBytes)}}))
	}
	s.equal("writes", names(), "cd")
}
