package drift

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lakeplan/internal/laketest"
	"lakeplan/internal/project"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
)

func TestOutlineKeepsTheOtherNamesOfAHudiTable(t *testing.T) {
	table := &project.Table{}
	table.Request.Current = &lakeschema.Table{Name: "shop.orders_rt", Format: "hudi", Fields: laketest.Fields(t, "id long")}
	standIn := outlineOf(table).table(table)
	assert.Equal(t, []string{"shop.orders", "shop.orders_ro"}, lineage.TargetOf(standIn.Request.Current, nil).Aliases)
}
