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

// planMetrics lists every metric that is not zero.
func (p *page) planMetrics(query *status.Query) templ.Component {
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
	if len(rows) == 0 {
		return nil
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
		value("total", "Total", func(r row) int64 { return r.Total }, func(r row) bool { return r.Type != plan.Average || r.Samples == 1 }),
		value("min", "Min", func(r row) int64 { return r.Min }, row.HasSpread),
		value("median", "Median", func(r row) int64 { return r.Median }, row.HasSpread),
		value("max", "Max", func(r row) int64 { return r.Max }, row.HasSpread),
	).search(func(r row, has matcher) bool { return has(r.node.Name) || has(r.Name) })
	t.pageSize = defaultPageSize
	inUse := slices.ContainsFunc([]string{"q", "sort", "page"}, func(name string) bool { return p.Query.Has(t.prefix + name) })
	return ui.Folded("metrics", "All metrics, with their spread over tasks", inUse, t.show(rows))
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
func (p *page) operatorMetrics(query *status.Query, node int) templ.Component {
	metrics := slices.DeleteFunc(slices.Clone(plan.Measured(p.View, query).Nodes[node].Metrics), func(m plan.Metric) bool {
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
			cell.Below = ui.Sentence{link("most "+m.Type.Of(m.Max), p.links.task(m.MaxAt.Stage, m.MaxAt.Attempt, m.MaxAt.Task))}
		}
		return cell
	}
	return fixedTable(p, "Metrics of the operator",
		cellColumn("Metric", func(m plan.Metric) ui.Cell { return words(m.Name) }).as(wideColumn),
		cellColumn("Over all tasks", total).as("number"),
	).showAny(metrics)
}
