package cli

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"

	"lakeplan/internal/laketest"
	"lakeplan/lakeschema/source"
)

// countedService keeps count of its connections.
type countedService struct {
	source.Service
	open *int
}

func (s countedService) Close() error {
	*s.open--
	return nil
}

func TestPlanningAgainTakesTheNewDayAndKeepsNoConnection(t *testing.T) {
	w, open := workspaceFlags(&cobra.Command{}), 0
	w.opts.Config, w.opts.Names = filepath.Join(laketest.Root(t), "testdata", "demo"), []string{"shop.orders"}
	began := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	w.opts.Now = began
	w.opts.Connect = func(source.Settings) source.Options {
		open++
		return source.Options{Services: map[string]source.Service{"counted": countedService{open: &open}}}
	}
	tables, err := w.tables(t.Context(), *w.opts)
	require.NoError(t, err)
	for range 3 {
		plan, err := tables[0].Replan(t.Context())
		require.NoError(t, err)
		require.True(t, plan.Request.Now.After(began))
	}
	require.Equal(t, 1, open)
	w.close()
	require.Zero(t, open)
}
