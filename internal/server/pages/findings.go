package pages

import (
	"slices"
	"strings"

	"github.com/a-h/templ"

	"historyd/internal/finding"
	"historyd/internal/format"
	ui "historyd/web/templates"
)

// findings is nil for healthy work.
func (p *page) findings(findings []finding.Finding) templ.Component {
	shown := make([]ui.Finding, len(findings))
	for i, f := range findings {
		shown[i] = ui.Finding{
			Title:    f.Title,
			AtStake:  format.Duration(f.AtStake),
			IsCost:   f.IsCost,
			Evidence: f.Evidence,
			Advice:   f.Advice,
			Source:   f.Source,
			Fix:      f.Fix,
			Links:    p.findingLinks(f),
		}
		for _, effect := range f.Effects {
			shown[i].Effects = append(shown[i].Effects, effect.Title+". "+effect.Evidence)
		}
	}
	return findingSections(shown)
}

// findingSections sets matters of cost apart. It is nil if there are no findings.
func findingSections(findings []ui.Finding) templ.Component {
	if len(findings) == 0 {
		return nil
	}
	list := func(isCost bool) templ.Component {
		some := slices.DeleteFunc(slices.Clone(findings), func(f ui.Finding) bool { return f.IsCost != isCost })
		if len(some) == 0 {
			return nil
		}
		return ui.Findings(some)
	}
	return templ.Join(present([]templ.Component{
		section("Why it was slow", nil, list(false)),
		section("What it paid for and did not use", nil, list(true)),
	})...)
}

func (p *page) findingLinks(f finding.Finding) (links []ui.Link) {
	add := func(text, href string) {
		if href != p.here("node", "") {
			links = append(links, ui.Link{Text: text, Href: href})
		}
	}
	operation := f.Operation
	if f.Query != nil {
		if f.Operator != nil {
			add(f.Operator.Name, p.links.operator(f.Query.ID, f.Operator.ID))
		}
		add("Query "+decimal(f.Query.ID), p.links.query(f.Query.ID))
		operation = p.operationOf(f.Query.Owner)
	}
	if f.Stage != nil {
		if p.path != "/stages/stage" {
			add(stageName(f.Stage), p.links.stage(f.Stage.ID, f.Stage.Attempt))
		}
		operation = p.operationOf(f.Stage.Owner)
	}
	if operation != nil {
		add("Operation "+decimal(operation.Number)+" of "+userName(operation.User), p.links.operation(operation.Number))
	}
	if (f.Rule == finding.LostExecutors || f.Rule == finding.OutOfMemory) && p.View.Whole() {
		add("Executors", p.links.page("/executors"))
	}
	if holder := f.HeldBy; holder != nil && p.operationOf(holder.Owner) != nil {
		add("Held by operation "+decimal(holder.Owner.Operation), p.links.operation(holder.Owner.Operation))
	} else if holder != nil {
		add("Held by "+strings.ToLower(stageName(holder)), p.links.stage(holder.ID, holder.Attempt))
	}
	return links
}
