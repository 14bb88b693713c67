package pages

import (
	"fmt"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"historyd/internal/answer"
	"historyd/internal/format"
	"historyd/internal/ledger"
	"historyd/internal/status"
	"historyd/internal/usage"
	ui "historyd/web/templates"
)

// chartedUsers is how many users get a colour of their own.
const chartedUsers = 7

// listedSessions is how many sessions a page across applications has.
const listedSessions = 200

func consumerName(c *usage.Consumer) string {
	if c.Untagged {
		return userName(c.User) + " (outside sessions)"
	}
	return userName(c.User)
}

func usagePage(p *page) error {
	p.heading("Who uses the cluster?")
	if p.App != nil {
		p.heading("Who uses this server?")
	}
	coverage := p.noteCoverage()
	p.updateForNewLogs()
	p.noteRights(coverage)
	p.noteIncomplete(p.Period())
	filter := answer.UsageFilter{
		Period:      p.Period(),
		SessionText: strings.TrimSpace(p.Query.Get("sessions.q")),
		MaxSessions: listedSessions,
	}
	if p.Query.Get("csv") == "sessions" {
		filter.MaxSessions = ledger.ManyRows
	}
	report := p.Work().Usage(filter)
	p.add(p.periodForm().View())
	if len(report.Users) == 0 {
		p.add(ui.Empty("Nothing ran in this period" + whereVisible(coverage) + "."))
		return nil
	}
	var series []ui.Series
	swatches := map[*usage.Consumer]string{}
	for i, user := range report.Users {
		if i < chartedUsers {
			swatches[user] = fmt.Sprint("series-", i)
			series = append(series, seriesOf(swatches[user], consumerName(user), user.Cores))
			continue
		}
		if swatches[user] = "other"; i == chartedUsers {
			series = append(series, seriesOf("other", "Others", make([]float64, usage.CoreSlots)))
		}
		for slot, cores := range user.Cores {
			series[chartedUsers].Values[slot] += cores
		}
	}
	type row = *usage.Consumer
	users := newTable(p, "Users", "-coreTime", append([]column[row]{
		textColumn("user", "User", consumerName).as(mainColumn).shownAs(func(c row) ui.Cell {
			return ui.Cell{Swatch: swatches[c], Text: consumerName(c), Href: p.consumerLink(c), Below: overridesUsed(c)}
		}),
	}, consumerColumns(&report.Total)...)...)
	sessions := sideTable(p, "Sessions", "-coreTime", append([]column[row]{
		textColumn("user", "Session", consumerName).as(mainColumn).shownAs(func(c row) ui.Cell {
			cell := ui.Cell{
				Text:  sessionName(c.Session.Name, c.Session.ID),
				Below: append(ui.Sentence{{Text: userName(c.User), Style: ui.Line}}, overridesUsed(c)...),
			}
			if p.App == nil {
				cell.Below = slices.Insert(cell.Below, 1,
					ui.Cell{Text: format.Line(c.Session.AppID, 40), Style: ui.Line})
			}
			if c.Session.ID != "" {
				cell.Href = p.site.session(c.Session)
			}
			return cell
		}),
		textColumn("session", "Session", func(c row) string { return c.Session.ID }).csvOnly(),
		textColumn("application", "Application", func(c row) string { return c.Session.AppID }).csvOnly(),
	}, consumerColumns(&report.Total)...)...)
	sessions.columns = append(sessions.columns, attemptColumn(func(c row) string { return c.Session.AttemptID }))
	sessions.field(ui.Field{Name: "q", Label: "Session or user"})
	var sessionList templ.Component
	if len(report.Sessions) > 0 || filter.SessionText != "" {
		sessionList = sessions.show(report.Sessions)
	}
	var sessionNote ui.Sentence
	if report.MoreSessions {
		sessionNote = note("The " + format.Count(listedSessions) + " with the most core time. The CSV has up to " +
			format.Count(ledger.ManyRows) + ", and the filter looks through all.")
	}
	p.add(
		ui.Facts(
			append(
				[]ui.Fact{figure("Operations", format.Quantity, report.Total.Calls.Total())},
				usageFacts(report.Total.Used())...)...),
		timeChart("Cores in use by user, on average", report.Extent, series...).View(),
		section(
			"Users",
			note(
				"Work outside a Connect or JDBC session counts for the owner of its application. A phase has "+
					"its median, and below it its 95th percentile. Overrides are under the name.",
			),
			users.search(func(c row, has matcher) bool { return has(c.User) }).show(report.Users),
		),
		section("Sessions", sessionNote, sessionList),
	)
	return nil
}

func (p *page) consumerLink(c *usage.Consumer) string {
	switch {
	case c.User == "":
		return ""
	case p.App != nil && c.Untagged:
		return p.links.page("/jobs")
	case p.App != nil:
		return p.inPeriod(p.links.operations(), "user", c.User)
	case c.Untagged:
		return p.inPeriod(p.site.page(""), "user", c.User)
	default:
		return p.inPeriod(p.site.page("/search"), "user", c.User)
	}
}

func consumerColumns(total *usage.Consumer) []column[*usage.Consumer] {
	type row = *usage.Consumer
	all := []column[row]{
		numberColumn(
			"coreTime",
			"Core time",
			format.Millis,
			func(c row) int64 { return c.CoreTime },
		).shownAs(func(c row) ui.Cell {
			share := format.Percent(c.CoreTime, total.CoreTime)
			return ui.Cell{Text: format.Duration(c.CoreTime), Below: note(share)}
		}).
			explained("Each task attempt's launch to finish, times its CPUs"),
		amountColumn("heldCores", "Cores held", func(c row) float64 { return c.HeldCores() }).optional().
			explained("By running tasks, whose time so far is in the core time"),
	}
	all = append(all, tallyColumns(func(c row) *status.Tally { return &c.Calls })...)
	for phase := range status.NumPhases {
		name := phase.String()
		all = append(
			all,
			sparseColumn(
				name+"Median",
				phaseKeys[phase].Name,
				format.Millis,
				func(c row) int64 { return c.Median[phase] },
			).shownAs(func(c row) ui.Cell {
				return ui.Cell{Text: format.Duration(c.Median[phase]), Below: note(format.Duration(c.P95[phase]))}
			}).
				explained("The median, and below it the 95th percentile"),
			numberColumn(name+"P95", "", format.Millis, func(c row) int64 { return c.P95[phase] }).csvOnly(),
		)
	}
	return append(
		all,
		sparseColumn("input", "Input", format.Size, func(c row) int64 { return c.Input }),
		sparseColumn("shuffleRead", "Shuffle read", format.Size, func(c row) int64 { return c.ShuffleRead }),
		sparseColumn("shuffleWrite", "Shuffle write", format.Size, func(c row) int64 { return c.ShuffleWrite }),
		sparseColumn("spill", "Spill", format.Size, func(c row) int64 { return c.Spill }),
		sparseColumn("rows", "Rows returned", format.Quantity, func(c row) int64 { return c.Rows }),
		textColumn(
			"overrides",
			"Overrides",
			func(c row) string { return strings.Join(c.Settings().Pairs(), ";") },
		).csvOnly(),
	)
}

// overridesUsed is a line for each of the first few settings, with all its values.
func overridesUsed(c *usage.Consumer) (lines ui.Sentence) {
	const most = 2
	var used []string
	for i, setting := range c.Overrides {
		if i > 0 && c.Overrides[i-1].Key == setting.Key {
			used[len(used)-1] += ", " + setting.Value
		} else {
			used = append(used, strings.TrimPrefix(setting.Key, "spark.sql.")+"="+setting.Value)
		}
	}
	all := format.Shorten(strings.Join(c.Settings().Pairs(), "\n"), 2000)
	for i, text := range used[:min(len(used), most)] {
		if text = format.Line(text, 50); i == most-1 && len(used) > most {
			text += " and " + format.Count(int64(len(used)-most)) + " more"
		}
		lines = append(lines, ui.Cell{Text: text, Hint: all, Style: ui.Line})
	}
	return lines
}

// tallyColumns count operations and failures. The rarer outcomes are below the count.
func tallyColumns[T any](tally func(T) *status.Tally) []column[T] {
	all := []column[T]{
		sparseColumn(
			"operations",
			"Operations",
			format.Quantity,
			func(row T) int64 { return tally(row).Total() },
		).shownAs(func(row T) ui.Cell {
			cell := words(format.Count(tally(row).Total()))
			for _, outcome := range status.OperationOutcomes {
				if count := tally(row)[outcome]; count > 0 && outcome != status.Succeeded && outcome != status.Failed {
					cell.Below = append(
						cell.Below,
						ui.Cell{Text: format.Count(count) + " " + classOf(outcome), Style: ui.Line},
					)
				}
			}
			return cell
		}),
	}
	for _, outcome := range status.OperationOutcomes {
		c := sparseColumn(
			classOf(outcome),
			outcomeName(outcome),
			format.Quantity,
			func(row T) int64 { return tally(row)[outcome] },
		).styled(ui.Bad)
		c.unshown = outcome != status.Failed
		all = append(all, c)
	}
	return all
}
