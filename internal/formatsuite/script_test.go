package formatsuite

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"lakeplan/internal/cli"
	"lakeplan/internal/config"
	"lakeplan/internal/embedded"
	"lakeplan/internal/input"
	"lakeplan/internal/intents"
	"lakeplan/internal/language/contract"
	"lakeplan/lineage/sources"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"lakeplan": func() { os.Exit(cli.Main()) }})
}

// TestScripts runs testdata/*.txtar. Each has copies of the demo lake and of testdata/v1, in the
// folders demo and v1, and these commands besides testscript's own:
//
//	prints SCHEMA CODE ARGS   runs lakeplan with --format json, which must exit with CODE and fit SCHEMA
//	valid SCHEMA FILE         the JSON in FILE must fit SCHEMA, or with ! must not
//	accepts SCHEMA YAML       both SCHEMA and lakeplan's own reader must take the text
//	rejects SCHEMA YAML       neither may
//	complete SCHEMA FILE      both must take FILE, and it must have every key of SCHEMA
//	replace FILE OLD NEW      replaces text, which must be there
//	rows DIR JSON             appends rows to an Iceberg table
func TestScripts(t *testing.T) {
	s := scripts{documents: readSchemas(t), schemas: compileSchemas(t)}
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("SLASHED_WORK", filepath.ToSlash(env.WorkDir))
			env.Vars = append(env.Vars, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull)
			return errors.Join(
				os.CopyFS(filepath.Join(env.WorkDir, "demo"), os.DirFS(filepath.Join(top, "testdata", "demo"))),
				os.CopyFS(filepath.Join(env.WorkDir, "v1"), os.DirFS(filepath.Join("testdata", "v1"))))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"prints": command(s.prints), "valid": s.valid, "accepts": command(s.accepts), "rejects": command(s.rejects),
			"complete": command(s.complete), "replace": command(replace), "rows": command(rows),
		},
	})
}

type scripts struct {
	documents map[string]any
	schemas   map[string]*jsonschema.Schema
}

func command(run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < 2 {
			ts.Fatalf("the command takes no ! and at least 2 arguments")
		}
		run(ts, args)
	}
}

func (s scripts) prints(ts *testscript.TestScript, args []string) {
	code := 0
	err := ts.Exec("lakeplan", append(args[2:], "--format", "json")...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(code) != args[1] {
		ts.Fatalf("exit code %d, want %s", code, args[1])
	}
	s.valid(ts, false, []string{args[0], "stdout"})
}

func (s scripts) valid(ts *testscript.TestScript, negated bool, args []string) {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(ts.ReadFile(args[1])))
	ts.Check(err)
	if err = s.schemas[args[0]].Validate(document); !negated {
		ts.Check(err)
	} else if err == nil {
		ts.Fatalf("the schema takes it")
	}
}

// judge returns what the schema and lakeplan's reader each say of a YAML file.
func (s scripts) judge(ts *testscript.TestScript, schema, text string) (bySchema, byReader error) {
	document, err := decodeYAML(text)
	ts.Check(err)
	switch file, data := ts.MkAbs(schema+".yaml"), []byte(text); schema {
	case "lakeplan":
		_, byReader = config.Parse(file, data, "", func(string) (string, bool) { return "", false })
	case "contract":
		root, err := input.DecodeYAML(file, data)
		ts.Check(err)
		_, byReader = contract.Read(root)
	case "intents":
		_, byReader = intents.Parse(file, data)
	case "consumers":
		ts.Check(os.WriteFile(file, data, 0o666))
		_, byReader = sources.Load(context.Background(), []string{file}, nil, sources.Options{})
	default:
		ts.Fatalf("there is no reader for %s", schema)
	}
	return s.schemas[schema].Validate(document), byReader
}

func (s scripts) accepts(ts *testscript.TestScript, args []string) {
	ts.Check(errors.Join(s.judge(ts, args[0], args[1])))
}

func (s scripts) rejects(ts *testscript.TestScript, args []string) {
	if bySchema, byReader := s.judge(ts, args[0], args[1]); bySchema == nil || byReader == nil {
		ts.Fatalf("the schema says: %v\nthe reader says: %v", bySchema, byReader)
	}
}

func (s scripts) complete(ts *testscript.TestScript, args []string) {
	text := ts.ReadFile(args[1])
	s.accepts(ts, []string{args[0], text})
	document, err := decodeYAML(text)
	ts.Check(err)
	unused := schemaKeys(s.documents[args[0]])
	for _, o := range objects(document) {
		for key := range o {
			delete(unused, key)
		}
	}
	if len(unused) > 0 {
		ts.Fatalf("the file lacks these keys of the schema: %v", unused)
	}
}

func replace(ts *testscript.TestScript, args []string) {
	text := ts.ReadFile(args[0])
	if len(args) != 3 || !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not have %q, or nothing is to replace it", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o666))
}

func rows(ts *testscript.TestScript, args []string) {
	ts.Check(embedded.AppendJSON(context.Background(), ts.MkAbs(args[0]), strings.NewReader(args[1])))
}
