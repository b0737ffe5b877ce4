package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/internal/language/jsonschema"
	"lakeplan/internal/language/protobuf"
	"lakeplan/internal/language/schemafile"
	"lakeplan/lakeschema"
)

// The error codes of a 404.
const (
	noSubject = 40401
	noVersion = 40402
	noSchema  = 40403
)

const maxReferences = 1000

// confluent speaks the Confluent Schema Registry API.
type confluent struct {
	*client
	schemas  memo[Location, *registered]
	versions memo[string, []int]
	subjects memo[struct{}, []string]
}

// registered is one schema as the API gives it.
type registered struct {
	Version    int
	SchemaType string
	Schema     string
	References []struct {
		Name, Subject string
		Version       int
	}
	// at has the version's own number.
	at Location
}

func (c *confluent) fetch(ctx context.Context, l Location) (*registered, error) {
	l.Record = ""
	return c.schemas.get(ctx, l, func() (*registered, error) {
		path := "/subjects/" + url.PathEscape(l.Subject) + "/versions/latest"
		if l.Subject == "" {
			path = "/schemas/ids/" + strconv.Itoa(l.ID)
		} else if l.Version != Latest {
			path = strings.TrimSuffix(path, "latest") + strconv.Itoa(l.Version)
		}
		s := &registered{at: l}
		if err := c.get(ctx, l.file(), path, s); err != nil {
			return nil, err
		}
		if s.Schema == "" || l.Subject != "" && (s.Version < 1 || l.Version != Latest && l.Version != s.Version) {
			return nil, c.unfit().at(l.file(), "", "")
		}
		if l.Subject != "" {
			s.at.Version = s.Version
			c.schemas.offer(s.at, s)
		}
		return s, nil
	})
}

func (c *confluent) list(ctx context.Context, l Location) ([]int, error) {
	return c.versions.get(ctx, l.Subject, func() (numbers []int, err error) {
		err = c.get(ctx, l.At(Latest).file(), "/subjects/"+url.PathEscape(l.Subject)+"/versions", &numbers)
		return numbers, err
	})
}

func (c *confluent) before(ctx context.Context, l Location) ([]int, error) {
	s, err := c.fetch(ctx, l)
	if err != nil {
		return nil, c.explain(ctx, l, err)
	}
	numbers, err := c.list(ctx, l)
	return older(numbers, s.Version), err
}

// explain says which part of a location the registry does not know. Servers differ in their codes, so
// it asks for the lists, and does without them where it may not read them.
func (c *confluent) explain(ctx context.Context, l Location, err error) error {
	f, ok := errors.AsType[*failure](err)
	switch {
	case !ok || !f.absent || !slices.Contains([]int{noSubject, noVersion, noSchema}, f.code):
		return err
	case l.Subject == "":
		return f.at(l.file(), "the registry has no schema with this id", "check the id, or name the subject")
	case l.Version != Latest:
		if numbers, _ := c.list(ctx, l); len(numbers) > 0 {
			return f.at(l.file(), fmt.Sprintf("the subject has no version %d", l.Version), fmt.Sprintf("its latest is %d", slices.Max(numbers)))
		} else if f.code == noVersion {
			return f.at(l.file(), fmt.Sprintf("the subject has no version %d", l.Version), "check the number")
		}
	}
	subjects, _ := c.subjects.get(ctx, struct{}{}, func() (names []string, err error) {
		err = c.get(ctx, l.file(), "/subjects", &names)
		return names, err
	})
	remedy, near := "check the name; a topic's subject is usually TOPIC-value", l.Subject+"-value"
	if !slices.Contains(subjects, near) {
		near = input.Suggest(l.Subject, subjects)
	}
	if near != "" && near != l.Subject {
		remedy = fmt.Sprintf("did you mean %q?", near)
	}
	return f.at(l.file(), fmt.Sprintf("the registry has no subject %q", l.Subject), remedy)
}

func (c *confluent) read(ctx context.Context, l Location, choice schemafile.Options) (*lakeschema.Table, error) {
	s, err := c.fetch(ctx, l)
	if err != nil {
		return nil, c.explain(ctx, l, err)
	}
	all, err := c.gather(ctx, s)
	if err != nil {
		return nil, err
	}
	switch file := s.at.file(); strings.ToUpper(cmp.Or(s.SchemaType, "AVRO")) {
	case "AVRO":
		column := lakeschema.Value
		if strings.HasSuffix(l.Subject, "-key") {
			column = lakeschema.Key
		}
		choice.Load = all.avroTypes()
		return readAvro(file, s.Schema, column, choice)
	case "PROTOBUF":
		choice.Load = all.protobufImport
		return protobuf.Parse(file, s.Schema, choice)
	case "JSON":
		choice.Load = all.jsonRef
		return jsonschema.Parse(file, s.Schema, choice)
	default:
		return nil, problem(file, fmt.Sprintf("the schema's type is %q", c.quote(s.SchemaType)), "lakeplan reads AVRO, PROTOBUF and JSON")
	}
}

// inContext matches the context of a subject, in which its references are also looked up.
var inContext = input.Pattern(`^:\.[^:]*:`)

// gather fetches all that a schema refers to, nearest first. It does so before anything is parsed, so
// that a registry that fails is not taken for a faulty schema.
func (c *confluent) gather(ctx context.Context, top *registered) (references, error) {
	var all references
	seen := map[Location]bool{top.at: true}
	for queue := []*registered{top}; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		if len(seen) > maxReferences {
			return nil, problem(top.at.file(), fmt.Sprintf("the schema refers to more than %d others", maxReferences), "register one with fewer references")
		}
		for _, r := range from.References {
			l := Location{Registry: top.at.Registry, Subject: r.Subject, Version: max(r.Version, Latest)}
			if r.Subject == "" || len(from.References) > maxReferences {
				return nil, c.unfit().at(from.at.file(), "", "")
			}
			if !inContext().MatchString(l.Subject) {
				l.Subject = inContext().FindString(from.at.Subject) + l.Subject
			}
			s, err := c.fetch(ctx, l)
			if f, ok := errors.AsType[*failure](err); ok && f.absent {
				return nil, f.at(from.at.file(), fmt.Sprintf("its reference %q is to %q, which the registry does not have", r.Name, l.file()),
					"restore that version, or register the schema again with one that exists")
			} else if ok {
				return nil, f.at(from.at.file(), fmt.Sprintf("its reference %q to %q cannot be read: %s", r.Name, l.file(), f.Problem), "")
			} else if err != nil {
				return nil, err
			}
			if all = append(all, reference{from.at.file(), r.Name, s.at.file(), s.Schema}); !seen[s.at] {
				seen[s.at], queue = true, append(queue, s)
			}
		}
	}
	return all, nil
}
