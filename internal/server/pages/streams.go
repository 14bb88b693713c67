package pages

import (
	"maps"
	"slices"

	"github.com/a-h/templ"

	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/server/request"
	"historyd/internal/status"
	"historyd/internal/usage"
	ui "historyd/web/templates"
)

func (p *page) streamState(stream *status.Stream) string {
	switch outcome := stream.Outcome(); {
	case outcome == status.Succeeded, outcome == status.Running && p.App.Completed():
		return "STOPPED"
	case outcome == status.Running && p.App.CutShort:
		return status.NoEnd.String()
	default:
		return outcome.String()
	}
}

func streamsPage(p *page) error {
	p.heading("Streaming queries")
	type row = *status.Stream
	p.add(newTable(p, "Streams", "-started",
		textColumn("status", "Status", p.streamState).shownAs(func(s row) ui.Cell { return ui.Cell{Outcome: p.streamState(s)} }),
		textColumn("name", "Stream", row.Title).as(mainColumn).shownAs(func(s row) ui.Cell {
			return ui.Cell{Text: format.Line(s.Title(), 120), Href: p.links.stream(s.RunID), Below: dotted(p.ownerLine(s.Owner))}
		}),
		numberColumn("started", "Started", format.Instant, func(s row) int64 { return s.Start }),
		numberColumn("duration", "Duration", format.Millis, func(s row) int64 { return status.Elapsed(s.Start, s.End, p.now) }),
		numberColumn("batches", "Batches", format.Quantity, func(s row) int64 { return s.Batches }),
		numberColumn("rows", "Input rows", format.Quantity, func(s row) int64 { return s.InputRows }),
		numberColumn("averageBatch", "Average batch", format.Millis, func(s row) int64 { return s.BatchTime / max(1, s.Batches) }),
	).whenEmpty("No Structured Streaming query has run.").
		search(func(s row, has matcher) bool { return has(s.Name) || has(s.RunID) || has(s.QueryID) }).show(p.View.Streams()))
	return nil
}

func streamPage(p *page) error {
	stream := p.View.Stream(p.Required("id"))
	if stream == nil {
		return request.NotFound("unknown streaming query run: %s", p.Query.Get("id"))
	}
	p.heading(format.Line(stream.Title(), 200))
	p.frame.Outcome = p.streamState(stream)
	if record := p.View.Record(stream.Failure); record != nil {
		where := note("Failed after " + format.Counted(stream.Batches, "batch"))
		p.add(p.failure(insight.ExplainRecord(p.View, record), p.likeThis(where, record)))
	}
	source := func(text string) ui.Cell { return words(format.Line(text, 100)) }
	p.add(ui.Facts(append(p.ownerFacts(stream.Owner),
		fact("Started", instant(stream.Start)), durationFact(status.Elapsed(stream.Start, stream.End, p.now)), figure("Batches", format.Quantity, stream.Batches),
		figure("Input rows", format.Quantity, stream.InputRows), fact("Source", some(stream.Sources, 3, source)), fact("Sink", source(stream.Sink)))...))
	batches := p.View.Batches(stream)
	if len(batches) == 0 {
		p.add(ui.Empty("This stream has reported no batch."))
		return nil
	}
	type row = *status.Batch
	p.add(columns(batchCharts(batches)...), section("Batches", nil, newTable(p, "Batches", "-started",
		numberColumn("batch", "Batch", format.Identifier, func(b row) int64 { return b.ID }),
		numberColumn("started", "Started", format.Instant, func(b row) int64 { return b.Start }),
		numberColumn("duration", "Duration", format.Millis, func(b row) int64 { return b.Duration }),
		numberColumn("rows", "Input rows", format.Quantity, func(b row) int64 { return b.InputRows }),
		amountColumn("inputRate", "Arriving, rows/s", func(b row) float64 { return b.InputRate }),
		amountColumn("processRate", "Processed, rows/s", func(b row) float64 { return b.ProcessRate }),
		sparseColumn("stateRows", "State rows", format.Quantity, func(b row) int64 { return b.StateRows }),
		sparseColumn("updatedRows", "Updated", format.Quantity, func(b row) int64 { return b.UpdatedRows }),
		sparseColumn("state", "State size", format.Size, func(b row) int64 { return b.StateBytes }),
		sparseColumn("lateRows", "Dropped as late", format.Quantity, func(b row) int64 { return b.LateRows }),
		sparseColumn("watermark", "Watermark", format.Instant, func(b row) int64 { return b.Watermark }),
	).show(batches)), ui.Facts(fact("Query id", mono(stream.QueryID)), fact("Run id", mono(stream.RunID))))
	return nil
}

// batchCharts have a bar for each batch, or for the average of several where there are many.
func batchCharts(batches []*status.Batch) []templ.Component {
	slots := min(len(batches), usage.CoreSlots)
	average := func(value func(*status.Batch) float64) []float64 {
		values := make([]float64, slots)
		for slot := range values {
			some := batches[slot*len(batches)/slots : (slot+1)*len(batches)/slots]
			for _, batch := range some {
				values[slot] += value(batch) / float64(len(some))
			}
		}
		return values
	}
	chart := func(label string, unit format.Unit, series ...ui.Series) templ.Component {
		drawn := &ui.Chart{Label: label, Unit: unit, Series: series, XLabel: "batch"}
		for slot := 0; slot < slots; slot += (slots + 7) / 8 {
			drawn.X = append(drawn.X, ui.Tick{At: (float64(slot) + 0.5) / float64(slots), Label: decimal(batches[slot*len(batches)/slots].ID)})
		}
		return drawn.View()
	}
	arriving := seriesOf("capacity", "Arriving", average(func(b *status.Batch) float64 { return b.InputRate }))
	arriving.Line = true
	names := map[string]bool{}
	for _, batch := range batches[max(0, len(batches)-usage.CoreSlots):] {
		for name := range batch.Steps {
			names[name] = true
		}
	}
	var steps []ui.Series
	for i, name := range slices.Sorted(maps.Keys(names))[:min(len(names), chartedUsers)] {
		steps = append(steps, seriesOf("series-"+decimal(int64(i)), name, average(func(b *status.Batch) float64 { return float64(b.Steps[name]) })))
	}
	charts := []templ.Component{chart("Rows a second", format.Quantity, seriesOf("execution", "Processed", average(func(b *status.Batch) float64 { return b.ProcessRate })), arriving)}
	if len(steps) > 0 {
		charts = append(charts, chart("Batch duration", format.Millis, steps...))
	}
	if slices.ContainsFunc(batches, func(b *status.Batch) bool { return b.StateBytes > 0 }) {
		charts = append(charts,
			chart("State size", format.Size, seriesOf("execution", "State size", average(func(b *status.Batch) float64 { return float64(b.StateBytes) }))),
			chart("Rows in state", format.Quantity, seriesOf("execution", "Rows", average(func(b *status.Batch) float64 { return float64(b.StateRows) }))))
	}
	return charts
}
