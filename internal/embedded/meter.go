package embedded

import (
	"cmp"
	"sync"

	"lakeplan/internal/execute"
)

// meter reports progress, one call at a time. Its unit is rows unless set.
type meter struct {
	mu          sync.Mutex
	report      func(execute.Progress)
	done, total int64
	unit        string
}

func (m *meter) add(done int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done += done
	m.report(execute.Progress{Done: m.done, Total: m.total, Unit: cmp.Or(m.unit, "rows")})
}
