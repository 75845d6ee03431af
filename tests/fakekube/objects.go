package fakekube

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strconv"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

var errModified = errors.New("the object has been modified")

type key struct {
	resource        *resource
	namespace, name string
}

func keyOf(res *resource, o object) key { return key{res, o.GetNamespace(), o.GetName()} }

func (s *server) save(res *resource, o object) object {
	s.version++
	o.SetResourceVersion(strconv.Itoa(s.version))
	o.GetObjectKind().SetGroupVersionKind(res.version.WithKind(res.kind))
	s.objects[keyOf(res, o)] = o
	return o
}

// find returns the object that a request's path names.
func (s *server) find(res *resource, r *http.Request) (object, error) {
	found := s.objects[key{res, r.PathValue("namespace"), r.PathValue("name")}]
	if found == nil {
		return nil, apierrors.NewNotFound(res.groupResource(), r.PathValue("name"))
	}
	return found, nil
}

// all lists a namespace's objects by name. The empty namespace stands for every one.
func (s *server) all(res *resource, namespace string) (found []object) {
	for k, o := range s.objects {
		if k.resource == res && (namespace == "" || k.namespace == namespace) {
			found = append(found, o)
		}
	}
	slices.SortFunc(found, func(a, b object) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return found
}

// selected lists the objects that a request's selectors match.
func (s *server) selected(res *resource, r *http.Request) ([]object, error) {
	byLabel, err := labels.Parse(r.URL.Query().Get("labelSelector"))
	if err != nil {
		return nil, err
	}
	byField, err := fields.ParseSelector(r.URL.Query().Get("fieldSelector"))
	if err != nil {
		return nil, err
	}
	for _, term := range byField.Requirements() {
		if !fieldsOf(res.empty()).Has(term.Field) {
			return nil, fmt.Errorf("field label not supported: %s", term.Field)
		}
	}
	return slices.DeleteFunc(s.all(res, r.PathValue("namespace")), func(o object) bool {
		return !byLabel.Matches(labels.Set(o.GetLabels())) || !byField.Matches(fieldsOf(o))
	}), nil
}

func (s *server) get(res *resource, r *http.Request) (any, error) { return s.find(res, r) }

func (s *server) list(res *resource, r *http.Request) (any, error) {
	items, err := s.selected(res, r)
	return map[string]any{"apiVersion": res.version.String(), "kind": res.kind + "List", "items": items}, err
}

func (s *server) create(res *resource, r *http.Request) (any, error) {
	o := res.empty()
	if err := decode(r, o); err != nil {
		return nil, err
	}
	o.SetNamespace(r.PathValue("namespace"))
	if s.objects[keyOf(res, o)] != nil {
		return nil, apierrors.NewAlreadyExists(res.groupResource(), o.GetName())
	}
	o.SetUID(types.UID(fmt.Sprint("uid-", s.version)))
	o.SetCreationTimestamp(metav1.Now())
	if pod, ok := o.(*corev1.Pod); ok {
		pod.Status = corev1.PodStatus{Phase: corev1.PodPending}
	}
	return s.save(res, o), nil
}

// updateStatus ignores the rest of the object, and refuses one that was read before the last change.
func (s *server) updateStatus(res *resource, r *http.Request) (any, error) {
	stored, err := s.find(res, r)
	if err != nil {
		return nil, err
	}
	sent := res.empty()
	if err := decode(r, sent); err != nil {
		return nil, err
	}
	if version := sent.GetResourceVersion(); version != "" && version != stored.GetResourceVersion() {
		return nil, apierrors.NewConflict(res.groupResource(), sent.GetName(), errModified)
	}
	status := func(o object) reflect.Value { return reflect.ValueOf(o).Elem().FieldByName("Status") }
	status(stored).Set(status(sent))
	return s.save(res, stored), nil
}

func (s *server) patch(res *resource, r *http.Request) (any, error) {
	if kind := r.Header.Get("Content-Type"); kind != string(types.MergePatchType) {
		return nil, fmt.Errorf("the fake takes only merge patches, not %s", kind)
	}
	stored, err := s.find(res, r)
	if err != nil {
		return nil, err
	}
	patch, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	before, err := json.Marshal(stored)
	if err != nil {
		return nil, err
	}
	after, err := jsonpatch.MergePatch(before, patch)
	if err != nil {
		return nil, err
	}
	patched := res.empty()
	if err := json.Unmarshal(after, patched); err != nil {
		return nil, err
	}
	return s.save(res, patched), nil
}
