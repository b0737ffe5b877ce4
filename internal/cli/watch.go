package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"lakeplan/internal/execute"
	"lakeplan/internal/execute/drive"
	"lakeplan/internal/report"
)

// logInterval is how often a log, which has no bar, is told that a long step is alive.
const logInterval = 30 * time.Second

// watcher shows a run as it goes: steps on one stream, and progress on standard error.
type watcher struct {
	steps, progress io.Writer
	style           report.Style
	terminal        bool

	label  string
	bar    *progressbar.ProgressBar
	total  int64
	logged time.Time
}

func newWatcher(cmd *cobra.Command, steps io.Writer) *watcher {
	w := &watcher{steps: steps, progress: cmd.ErrOrStderr()}
	if w.terminal = redraws(w.progress); steps == cmd.OutOrStdout() {
		w.style = style(cmd)
	}
	return w
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// redraws reports whether a stream obeys escape sequences, so that a line can be coloured or drawn over.
func redraws(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && isTerminal(file) && os.Getenv("TERM") != "dumb" && enableEscapes(file)
}

func (w *watcher) Begin(label string) {
	// A bar that wraps cannot be drawn over.
	const longest = 36
	if w.label, w.total, w.logged = report.Printable(label), 0, time.Now(); w.terminal {
		if runes := []rune(w.label); len(runes) > longest {
			w.label = string(runes[:longest-1]) + "…"
		}
		fmt.Fprint(w.progress, clearLine, w.label, " …")
	}
}

func (w *watcher) Progress(p execute.Progress) {
	switch {
	case p.Total <= 0:
	case w.terminal:
		if w.bar == nil || p.Total != w.total {
			fmt.Fprint(w.progress, clearLine)
			w.total, w.bar = p.Total, progressbar.NewOptions64(p.Total, progressbar.OptionSetWriter(w.progress), progressbar.OptionSetDescription(w.label),
				progressbar.OptionSetWidth(16), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionUseANSICodes(true),
				progressbar.OptionSetRenderBlankState(true))
		}
		_ = w.bar.Set64(min(p.Done, p.Total)) // a bar that cannot be drawn must not stop a run
	case time.Since(w.logged) >= logInterval:
		w.logged = time.Now()
		fmt.Fprintf(w.progress, "%s: %d of %d %s\n", w.label, p.Done, p.Total, p.Unit)
	}
}

func (w *watcher) End() {
	if w.bar = nil; w.terminal {
		fmt.Fprint(w.progress, clearLine)
	}
}

func (w *watcher) Done(done drive.Done) {
	_ = report.DoneText(w.steps, done, w.style) // the outcome is written to the same place, and reports a failure
}

func (w *watcher) Retry(err error) {
	fmt.Fprintf(w.progress, "Trying again: %s\n", report.Printable(err.Error()))
}
