package cli_test

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// A resident is a process that runs one script's command lines in turn, since starting a process takes
// longer than most commands do. What is read once in a process, such as TZ, needs a process of its own.
type resident struct {
	requests *json.Encoder
	codes    *json.Decoder
	// stdout and stderr are files, so that what a library prints is seen too.
	stdout, stderr string
}

// residentArgument makes the tests' lakeplan a resident.
const residentArgument = "resident"

type request struct {
	Dir, Stdout string
	Args, Env   []string
}

// serve is the resident's side.
func serve() {
	requests, codes := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var r request
		if err := requests.Decode(&r); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		os.Clearenv()
		for _, variable := range r.Env {
			name, value, _ := strings.Cut(variable, "=")
			_ = os.Setenv(name, value) // a name that cannot be set cannot be read either
		}
		stdin, errIn := os.Open(os.DevNull)
		stdout, errOut := os.Create(r.Stdout)
		if err := errors.Join(errIn, errOut, os.Chdir(r.Dir)); err != nil {
			log.Fatal(err)
		}
		os.Stdin, os.Stdout, os.Args = stdin, stdout, append([]string{"lakeplan"}, r.Args...)
		code := lakeplanMain()
		if err := errors.Join(stdin.Close(), stdout.Close(), codes.Encode(code)); err != nil {
			log.Fatal(err)
		}
	}
}

var residents sync.Map // by script

func residentOf(ts *testscript.TestScript) *resident {
	if r, started := residents.Load(ts); started {
		return r.(*resident)
	}
	dir, err := os.MkdirTemp("", "lakeplan-resident-")
	ts.Check(err)
	r := &resident{stdout: filepath.Join(dir, "stdout"), stderr: filepath.Join(dir, "stderr")}
	stderr, err := os.OpenFile(r.stderr, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	ts.Check(err)
	defer stderr.Close()
	process := exec.Command("lakeplan", residentArgument) //nolint:noctx // it ends with its input
	process.Env, process.Stderr = environment(ts), stderr
	requests, errIn := process.StdinPipe()
	codes, errOut := process.StdoutPipe()
	ts.Check(errors.Join(errIn, errOut, process.Start()))
	ts.Defer(func() {
		residents.Delete(ts)
		_ = errors.Join(requests.Close(), process.Wait(), os.RemoveAll(dir)) // a crash has failed the script already
	})
	r.requests, r.codes = json.NewEncoder(requests), json.NewDecoder(codes)
	residents.Store(ts, r)
	return r
}

// scripts is what a resident needs to know of the scripts that are run.
type scripts struct {
	dir string
	// variables are those that each script starts with.
	variables []string
}

// runScripts is testscript.Run for scripts that have a resident.
func runScripts(t *testing.T, params testscript.Params) {
	dir, err := filepath.Abs(params.Dir)
	if err != nil {
		t.Fatal(err)
	}
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		err := setup(env)
		env.Values[residentArgument] = scripts{dir, slices.Clone(env.Vars)}
		return err
	}
	testscript.Run(t, params)
}

var assignment = regexp.MustCompile(`\w+=`)

// environment returns the present values of the variables that a script starts with, or sets with env.
func environment(ts *testscript.TestScript) (variables []string) {
	run := ts.Value(residentArgument).(scripts)
	named := slices.Clone(run.variables)
	for line := range strings.Lines(ts.ReadFile(filepath.Join(run.dir, ts.Name()+".txtar"))) {
		if strings.HasPrefix(line, "env ") {
			named = append(named, assignment.FindAllString(line, -1)...)
		}
	}
	for _, variable := range named {
		if name, _, _ := strings.Cut(variable, "="); ts.Getenv(name) != "" {
			variables = append(variables, name+"="+ts.Getenv(name))
		}
	}
	return variables
}

// runResident runs a command line in the script's folder, and makes its output the script's.
func runResident(ts *testscript.TestScript, args []string) (code int, stdout, stderr string) {
	r, dir := residentOf(ts), ts.MkAbs(".")
	ts.Logf("lakeplan %q", args)
	ts.Check(os.Truncate(r.stderr, 0))
	ts.Check(r.requests.Encode(request{dir, r.stdout, args, append(environment(ts), "PWD="+dir)}))
	if err := r.codes.Decode(&code); err != nil {
		ts.Fatalf("lakeplan has died: %v\n%s", err, ts.ReadFile(r.stderr))
	}
	stdout, stderr = ts.ReadFile(r.stdout), ts.ReadFile(r.stderr)
	_, errOut := io.WriteString(ts.Stdout(), stdout)
	_, errErr := io.WriteString(ts.Stderr(), stderr)
	ts.Check(errors.Join(errOut, errErr))
	return code, stdout, stderr
}
