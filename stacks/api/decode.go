package api

import (
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

// CheckBody refuses a body that is too large once its aliases are expanded, and reports whether it holds a document.
func CheckBody(body []byte) (hasDocument bool, err error) {
	roots, err := schema.Parse(body)
	if len(roots) > 0 && schema.Exceeds(roots[0], MaxBody) {
		return false, Errorf(TooLarge, "with its aliases expanded, a request's body may have at most %d bytes", MaxBody)
	}
	return len(roots) > 0, err
}

// Decode reads the YAML or JSON body of a request.
func Decode[T any](body []byte) (request T, err error) {
	if _, err := CheckBody(body); err != nil {
		return request, err
	}
	doc, err := schema.Reader{Schema: schema.Of[T]()}.Decode(body, &request)
	if err != nil {
		return request, err
	}
	// Once decoded, a length of 0 would pass for one that was left out, and so mean the default.
	fields := spec.Flatten(doc.JSON)
	for _, name := range []string{"for", "expiresIn"} {
		if fields[name] != nil && spec.MustDecode[Duration](fields[name]) == 0 {
			return request, schema.Invalid(name, "%v", ErrNoLength)
		}
	}
	return request, nil
}
