//go:build engines

package drift_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeplan/internal/drift/page"
	"lakeplan/internal/drift/survey"
)

func (b *browser) names() string {
	return b.eval(`[...document.querySelectorAll("#tables .name")].map((e) => e.textContent).join(" ")`)
}

func (b *browser) search(text string) {
	b.click("#search")
	b.call("Input.insertText", params{"text": text}, nil)
}

func (b *browser) choose(id, option string) {
	b.eval(fmt.Sprintf(`((s) => { s.selectedIndex = [...s.options].findIndex((o) => o.text === %q); s.dispatchEvent(new Event("change")) })(document.getElementById(%q))`, option, id))
}

// unfold opens everything that the selector matches, and waits until it is drawn.
func (b *browser) unfold(selector string) {
	b.eval(`Promise.all([...document.querySelectorAll('` + selector + `')].filter((d) => !d.open).map((d) =>
		new Promise((done) => { d.addEventListener("toggle", done); d.open = true })))`)
}

func TestPageInChromium(t *testing.T) {
	b := startBrowser(t)
	l := busyLake(t)
	l.morning(1, "2027-03-02T07:00:00Z", "--out", l.path("busy.html"))
	show := func(t *testing.T, file string) {
		b.T, b.requests = t, nil
		b.look(1280, "light")
		b.open(file)
		t.Cleanup(func() {
			url := b.eval(`location.href`)
			assert.Equal(t, []string{url}, b.requests, "the page asked for more than itself")
			assert.Empty(t, b.faults)
		})
	}

	t.Run("an SLA that is not proven", func(t *testing.T) {
		open := oneTable(t, "id BIGINT", "", "id long")
		open.edit("lakeplan.yaml", "t.sql", "t.yaml")
		open.write("t.yaml", "%s", contract("t", "{name: id, type: long}", "quality: [{not_null: id}]"))
		open.morning(0, "2027-03-01", "--out", open.path("open.html"))
		show(t, open.path("open.html"))
		assert.Equal(t, "No drift in 1 table", b.eval(`headline.textContent`))
		assert.Contains(t, b.eval(`since.textContent`), "The SLA of 1 table is not proven.")
		b.choose("alerts", "SLA not proven")
		assert.Equal(t, "t", b.names())
		b.screenshot("unproven")
	})

	t.Run("a location that could not be searched", func(t *testing.T) {
		lake := oneTable(t, "id BIGINT", "", "id long")
		lake.morning(1, "2027-03-01", "--warehouse", lake.path("nowhere"), "--out", lake.path("unsearched.html"))
		show(t, lake.path("unsearched.html"))
		assert.Equal(t, "The report is not complete", b.eval(`headline.textContent`))
		assert.Contains(t, b.eval(`since.textContent`), "1 location could not be searched.")
		assert.Equal(t, "1 table and 1 unsearched location, the gravest first", b.eval(`document.getElementById("count").textContent`))
		assert.Contains(t, b.names(), "nowhere")
		b.screenshot("unsearched")
	})

	t.Run("filters", func(t *testing.T) {
		show(t, l.path("busy.html"))
		assert.Equal(t, "6 of 9 tables need attention", b.eval(`headline.textContent`))
		assert.Equal(t, "1error 2drifted 1missing 2migrating 1unmanaged 2in-sync", b.eval(`[...statuses.children].map((e) => e.textContent).join(" ")`))
		b.screenshot("light")
		b.click(`#statuses [value="drifted"]`)
		assert.Equal(t, "shop.events shop.orders", b.names())
		b.click(`#statuses [value="missing"]`)
		assert.Equal(t, "shop.events shop.orders shop.returns", b.names())
		b.choose("owner", "checkout")
		assert.Equal(t, "shop.orders shop.returns", b.names())
		b.click("#clear")
		b.search("FRAUD zip")
		assert.Equal(t, "shop.orders", b.names())
		b.click("#clear")
		b.search("no such thing")
		assert.Equal(t, "0 of 9 tables", b.eval(`document.getElementById("count").textContent`))
		b.click("#clear")
		b.choose("owner", "No owner")
		assert.Equal(t, "shop.scratch", b.names())
		b.click("#clear")
		b.choose("alerts", "With new alerts")
		assert.Equal(t, "shop.ledger shop.orders", b.names())
		b.click("#clear")

		b.unfold("#tables > details:nth-child(3)")
		assert.Equal(t, "~ qty", b.eval(`document.querySelector(".diff > li > ul > li > ul .field").textContent`), "items.element.qty is three deep")
		assert.Equal(t, "4", b.eval(`document.querySelectorAll(".timeline > li").length`))
		b.unfold("#tables > details")
		b.screenshot("light-open")
		background := func() string { return b.eval(`getComputedStyle(document.body).backgroundColor`) }
		light := background()
		b.look(1280, "dark")
		assert.NotEqual(t, light, background())
		b.screenshot("dark-open")
		b.click("#theme")
		assert.Equal(t, light, background())
		b.look(380, "light")
		assert.Equal(t, "true", b.eval(`document.documentElement.scrollWidth <= innerWidth`), "a narrow window scrolls sideways")
		b.screenshot("narrow")
	})

	t.Run("hostile text", func(t *testing.T) {
		l := hostileLake(t)
		l.morning(1, "2027-03-01", "--out", l.path("hostile.html"))
		show(t, l.path("hostile.html"))
		b.unfold("details")
		b.unfold("details")
		shown := b.eval(`document.body.textContent.replace(document.getElementById("report").textContent, "")`)
		for _, text := range hostileTexts[:4] {
			assert.Contains(t, shown, text)
		}
		assert.Contains(t, shown, `\u202e`)
		assert.NotContains(t, shown, "\u202e")
		assert.Equal(t, "2 0 undefined", b.eval(`[document.scripts.length, document.querySelectorAll("img, svg, a, iframe, [onerror], [onload]").length,
			typeof window.broken].join(" ")`))
		b.screenshot("hostile")
		b.search("onerror=")
		assert.Equal(t, "1", b.eval(`document.querySelectorAll("#tables .drifted").length`))
		b.look(380, "dark")
		assert.Equal(t, "true", b.eval(`document.documentElement.scrollWidth <= innerWidth`))
	})

	t.Run("10,000 tables", func(t *testing.T) {
		var r survey.Report
		saved, err := os.ReadFile(l.path("drift.json"))
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(saved, &r))
		tables := make([]*survey.Table, 10_000)
		for i := range tables {
			copied := *r.Tables[i%len(r.Tables)]
			copied.Name, copied.ID = fmt.Sprintf("db%d.table_%04d", i%100, i), strconv.Itoa(i)
			tables[i] = &copied
		}
		var html bytes.Buffer
		require.NoError(t, page.Write(&html, survey.NewReport(r.Now, "prod", tables, nil, nil, false)))
		l.write("large.html", "%s", &html)
		show(t, l.path("large.html"))
		t.Logf("%d bytes, ready after %s ms", html.Len(), b.eval(`Math.round(performance.getEntriesByType("navigation")[0].loadEventEnd)`))
		rows := func() string { return b.eval(`document.getElementById("tables").childElementCount`) }
		assert.Equal(t, "100", rows())
		assert.Equal(t, "true", b.eval(`document.querySelectorAll("*").length < 2000`), "the page grows with the lake")
		b.screenshot("large")
		b.click("#more")
		assert.Equal(t, "600", rows())
		b.search("table_9999")
		assert.Equal(t, "db99.table_9999", b.names())
		t.Logf("a search takes %s ms", b.eval(`((start) => (search.value = "zip", search.oninput(), document.body.offsetHeight, Math.round(performance.now() - start)))(performance.now())`))
	})
}
