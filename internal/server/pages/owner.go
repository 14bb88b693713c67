package pages

import (
	"cmp"
	"slices"
	"strings"

	"historyd/internal/format"
	"historyd/internal/insight"
	"historyd/internal/plan"
	"historyd/internal/status"
	ui "historyd/web/templates"
)

// manyLookups is when reading all operations at once becomes quicker than reading each.
const manyLookups = 300

// operationOf is whose some work is, or nil.
func (p *page) operationOf(owner status.Owner) *status.Operation {
	if owner.Operation == 0 {
		return nil
	}
	if len(p.operations) >= manyLookups {
		if p.allOperations == nil {
			p.allOperations = p.View.Operations()
		}
		// Numbers count up from 1 with few gaps.
		all := p.allOperations[:min(int64(len(p.allOperations)), owner.Operation)]
		at, found := len(all)-1, len(all) > 0 && all[len(all)-1].Number == owner.Operation
		if !found {
			at, found = slices.BinarySearchFunc(all, owner.Operation, func(o *status.Operation, number int64) int { return int(o.Number - number) })
		}
		if !found {
			return nil
		}
		return all[at]
	}
	operation, known := p.operations[owner.Operation]
	if !known {
		if operation = p.View.Operation(owner.Operation); p.operations == nil {
			p.operations = map[int64]*status.Operation{}
		}
		p.operations[owner.Operation] = operation
	}
	return operation
}

// title is a name that needs no plan: by its operation's statement where Spark's own is the start of a raw request.
func (p *page) title(owner status.Owner, own string) string {
	if !strings.HasPrefix(own, status.ConnectCallSite) {
		return own
	}
	if operation := p.operationOf(owner); operation != nil {
		return operation.Title
	}
	return "Spark Connect request"
}

// isRequest reports work that goes by its operation's statement, which the page has at hand.
func isRequest(owner status.Owner, own string) bool {
	return owner.Operation != 0 && strings.HasPrefix(own, status.ConnectCallSite)
}

func (p *page) queryTitle(query *status.Query) string {
	if isRequest(query.Owner, query.Description) {
		return p.title(query.Owner, query.Description)
	}
	return insight.QueryTitle(p.View, query)
}

func (p *page) jobTitle(job *status.Job) string {
	if isRequest(job.Owner, job.Title()) {
		return p.title(job.Owner, job.Title())
	}
	return insight.JobTitle(p.View, job)
}

func (p *page) stageTitle(stage *status.Stage) string { return insight.StageTitle(p.View, stage) }

// planStepsOf is what a stage does, even if the user has described its job.
func (p *page) planStepsOf(stage *status.Stage) string {
	if query := p.View.Query(stage.Query); query != nil {
		if steps := plan.StageTitle(p.View, query, stage); steps != "" {
			return steps
		}
	}
	return shortTitle(p.stageTitle(stage))
}

// workMentions looks in all of the statement behind some work, of which its title may be only the start.
// shown is the title that its row shows, which is asked for last, and only without a statement, since it reads a plan.
func (p *page) workMentions(owner status.Owner, own string, shown func() string, has matcher) bool {
	if has(p.title(owner, own)) {
		return true
	}
	if operation := p.operationOf(owner); operation != nil {
		return has(p.View.Text(operation.Readable)) || slices.ContainsFunc(operation.Tables, has)
	}
	return has(shown())
}

// shortTitle is for a table or a heading.
func shortTitle(own string) string {
	// A streaming batch's description has its stream's name, two UUIDs and its number, on a line each.
	if name, rest, ok := strings.Cut(own, "\nid = "); ok {
		if _, batch, ok := strings.Cut(rest, "\nbatch = "); ok {
			return format.Line(cmp.Or(name, "Stream")+", batch "+batch, 200)
		}
	}
	// A DStream's has a link to Spark's own page around its batch time.
	if rest, ok := strings.CutPrefix(own, `Streaming job from <a href="`); ok {
		_, batch, _ := strings.Cut(rest, ">")
		own = "Streaming job " + strings.TrimSuffix(batch, "</a>")
	}
	// A file listing's has a line break of HTML before its first path.
	if strings.HasPrefix(own, "Listing leaf files") {
		own = strings.Replace(own, "<br/>", " ", 1)
	}
	return cmp.Or(format.Line(own, 300), "(no description)")
}

// ownerLine links work back to its operation and user.
func (p *page) ownerLine(owner status.Owner) ui.Cell {
	operation := p.operationOf(owner)
	if operation == nil {
		return ui.Cell{}
	}
	return ui.Cell{Items: dotted(p.links.user(operation.User), link("Operation "+decimal(operation.Number), p.links.operation(operation.Number)))}
}

func (p *page) ownerFacts(owner status.Owner) []ui.Fact {
	operation := p.operationOf(owner)
	if operation == nil {
		return nil
	}
	return []ui.Fact{
		fact("User", p.links.user(operation.User)),
		fact("Operation", link("Operation "+decimal(operation.Number), p.links.operation(operation.Number))),
		fact("Session", p.links.sessionOf(operation)),
	}
}
