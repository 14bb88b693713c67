package pages

import (
	"math"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

// span is a bar before it has an axis.
type span struct {
	from, to    int64
	class, name string
}

const criticalClass = "critical"

func classOf(outcome status.Outcome) string {
	return strings.ReplaceAll(strings.ToLower(outcome.String()), " ", "-")
}

func outcomeName(outcome status.Outcome) string { return capitalized(outcome.String()) }

// lifeSpan is one bar in the colour of its outcome, or none for what never started.
func (p *page) lifeSpan(start, end int64, outcome status.Outcome) []span {
	if start == 0 {
		return nil
	}
	return []span{{start, start + status.Elapsed(start, end, p.now), classOf(outcome), outcomeName(outcome)}}
}

// stageSpans sets the wait for the first task apart.
func (p *page) stageSpans(stage *status.Stage) []span {
	spans := p.lifeSpan(stage.Start, stage.Until(), stage.State())
	if len(spans) == 0 || stage.FirstLaunch <= stage.Start || stage.FirstLaunch > spans[0].to {
		return spans
	}
	spans[0].from = stage.FirstLaunch
	return append([]span{{stage.Start, stage.FirstLaunch, "waiting", "before its first task"}}, spans...)
}

func phaseSpan(part insight.CallPhase) span {
	return span{part.Start, part.End, part.Phase.String(), part.Phase.String()}
}

// callSpans has a bar for each phase that began. One that has not ended runs to now.
func (p *page) callSpans(call insight.Call) (spans []span) {
	for _, part := range call.Timeline(p.now) {
		spans = append(spans, phaseSpan(part))
	}
	return spans
}

var phaseKeys = []ui.Key{
	{Class: "analysis", Name: "Analysis"},
	{Class: "planning", Name: "Planning"},
	{Class: "execution", Name: "Execution"},
	{Class: "transfer", Name: "Transfer"},
}

// phaseBar shows how a call's own time was shared out. It leaves out any pause between a command and its fetch.
func (p *page) phaseBar(call insight.Call) ui.Cell {
	spans, end := p.callSpans(call), int64(0)
	for i, each := range spans {
		spans[i].from, spans[i].to = end, end+each.to-each.from
		end = spans[i].to
	}
	return trackCell(&ui.Axis{To: end}, nil, spans)
}

func extentOf(spans []span) (from, to int64) {
	if len(spans) == 0 {
		return 0, 0
	}
	from = math.MaxInt64
	for _, each := range spans {
		from, to = min(from, each.from), max(to, each.to)
	}
	return from, to
}

func axisOver[T any](rows []T, bars func(T) []span) *ui.Axis {
	var spans []span
	for _, row := range rows {
		spans = append(spans, bars(row)...)
	}
	if len(spans) == 0 {
		return new(ui.Axis)
	}
	from, to := extentOf(spans)
	return ui.ClockAxis(from, to, 3)
}

func trackCell(axis *ui.Axis, grid []ui.Tick, spans []span) ui.Cell {
	if len(spans) == 0 {
		return ui.Cell{}
	}
	track, hints := &ui.Track{Grid: grid}, make([]string, len(spans))
	for i, each := range spans {
		hints[i] = each.name + " " + format.Duration(each.to-each.from)
		track.Bars = append(
			track.Bars,
			ui.Bar{
				From:   axis.At(each.from),
				To:     axis.At(each.to),
				Class:  each.class,
				Hint:   hints[i],
				IsLine: each.class == criticalClass,
			},
		)
	}
	track.Label = strings.Join(hints, ", ")
	return ui.Cell{Track: track}
}

func timeChart(label string, extent status.Period, series ...ui.Series) *ui.Chart {
	return &ui.Chart{Label: label, Series: series, X: ui.ClockAxis(extent.From, extent.To, 7).Ticks}
}

func seriesOf(class, name string, values []float64) ui.Series {
	return ui.Series{Key: ui.Key{Class: class, Name: name}, Values: values}
}

// outcomeChart stacks a series for each outcome over the application's life. add puts a row in its outcome's series.
func outcomeChart[T any](
	p *page,
	label string,
	slots int,
	rows []T,
	outcome func(T) status.Outcome,
	add func(status.Period, []float64, T),
) *ui.Chart {
	extent := insight.LifeOf(p.App.Application)
	var values [status.NumOutcomes][]float64
	for each := range values {
		values[each] = make([]float64, slots)
	}
	for _, row := range rows {
		add(extent, values[outcome(row)], row)
	}
	return stackedByOutcome(label, extent, values)
}

func stackedByOutcome(label string, extent status.Period, values [status.NumOutcomes][]float64) *ui.Chart {
	var series []ui.Series
	for _, each := range append(slices.Clip(status.OperationOutcomes), status.NoEnd) {
		series = append(series, seriesOf(classOf(each), outcomeName(each), values[each]))
	}
	return timeChart(label, extent, series...)
}

func coresChart(cores *insight.Cores) templ.Component {
	allocated := seriesOf("capacity", "Allocated", cores.Allocated)
	allocated.Line = true
	return timeChart("Cores", cores.Extent, seriesOf("execution", "Used by tasks", cores.Used), allocated).View()
}
