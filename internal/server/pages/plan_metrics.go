package pages

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/a-h/templ"

	"historyd/internal/format"
	"historyd/internal/plan"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

// planMetrics lists every metric that is not zero, once the reader has asked. Their spreads take long to work out.
func (p *page) planMetrics(query *status.Query) templ.Component {
	const label = "All metrics, with their spread over tasks"
	inUse := slices.ContainsFunc([]string{"metrics.q", "metrics.sort", "metrics.page"}, p.Query.Has)
	if !inUse && p.Query.Get("csv") != "metrics" {
		return ui.Paragraph(link(label, p.here("metrics.sort", "-total")+"#all-metrics"))
	}
	type row struct {
		node *plan.Node
		plan.Metric
	}
	var rows []row
	for _, node := range plan.Measured(p.View, query).Nodes {
		for _, metric := range node.Metrics {
			if metric.Total != 0 {
				rows = append(rows, row{node, metric})
			}
		}
	}
	value := func(key, title string, of func(row) int64, shown func(row) bool) column[row] {
		figures := numberColumn(key, title, format.Quantity, of)
		figures.rank = func(r row) int64 { return rankAmongUnits(r.Type, of(r)) }
		return figures.shownAs(func(r row) ui.Cell {
			if !shown(r) {
				return ui.Cell{}
			}
			cell := words(r.Type.Of(of(r)))
			if key == "max" && r.MaxAt != nil {
				cell.Href = p.links.task(r.MaxAt.Stage, r.MaxAt.Attempt, r.MaxAt.Task)
			}
			return cell
		})
	}
	t := sideTable(p, "Metrics", "",
		textColumn("operator", "Operator", func(r row) string { return operatorName(r.node) }),
		textColumn("metric", "Metric", func(r row) string { return r.Name }).as(wideColumn),
		textColumn("type", "", func(r row) string { return string(r.Type) }).csvOnly(),
		value("total", "Total", func(r row) int64 { return r.Total }, func(r row) bool {
			return r.Type != plan.Average || r.Samples == 1
		}),
		value("min", "Min", func(r row) int64 { return r.Min }, row.HasSpread),
		value("median", "Median", func(r row) int64 { return r.Median }, row.HasSpread),
		value("max", "Max", func(r row) int64 { return r.Max }, row.HasSpread),
	).search(func(r row, has matcher) bool { return has(r.node.Name) || has(r.Name) })
	t.pageSize = defaultPageSize
	return ui.Folded("all-metrics", label, true, t.whenEmpty("Its tasks reported none.").show(rows))
}

func operatorName(node *plan.Node) string {
	return fmt.Sprintf("%s (%d)", format.Line(node.Name, 60), node.ID)
}

// rankAmongUnits sorts times above sizes and sizes above counts, so that no figure stands among those of another unit.
func rankAmongUnits(kind plan.Type, value int64) int64 {
	const valueBits = 60
	var unit int64
	switch kind {
	case plan.Timing:
		unit, value = 2, value*1000
	case plan.NsTiming:
		unit, value = 2, value/1000
	case plan.Size:
		unit = 1
	}
	return unit<<valueBits + min(max(0, value), 1<<valueBits-1)
}

// operatorMetrics are those of one operator that are not zero: times, then sizes, then counts.
func (p *page) operatorMetrics(query *status.Query, node *plan.Node) templ.Component {
	metrics := slices.DeleteFunc(plan.MetricsOf(p.View, query, node), func(m plan.Metric) bool {
		return m.Total == 0
	})
	slices.SortStableFunc(metrics, func(a, b plan.Metric) int {
		return cmp.Compare(rankAmongUnits(b.Type, b.Total), rankAmongUnits(a.Type, a.Total))
	})
	total := func(m plan.Metric) ui.Cell {
		cell := words(m.Type.Of(m.Total))
		if m.Type == plan.Average {
			cell = words(m.Type.Of(m.Median))
		}
		if m.HasSpread() && m.MaxAt != nil {
			task := p.links.task(m.MaxAt.Stage, m.MaxAt.Attempt, m.MaxAt.Task)
			cell.Below = ui.Sentence{link("most "+m.Type.Of(m.Max), task)}
		}
		return cell
	}
	return fixedTable(p, "Metrics of the operator",
		cellColumn("Metric", func(m plan.Metric) ui.Cell { return words(m.Name) }).as(wideColumn),
		cellColumn("Over all tasks", total).as("number"),
	).showAny(metrics)
}
