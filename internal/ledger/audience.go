package ledger

import (
	"slices"

	"historyd/internal/access"
	"historyd/internal/status"
)

// The members of an audience follow access.Viewer.Scope, and a test holds the two together.
const everyone = "*"

func userMember(name string) string  { return nameKey("user " + name) }
func groupMember(name string) string { return nameKey("group " + name) }

func membersOf(app *status.Application) (members []string) {
	if slices.Contains(app.ACL.Users, everyone) || slices.Contains(app.ACL.Groups, everyone) {
		return []string{everyone}
	}
	if app.User != "" {
		members = append(members, userMember(app.User))
	}
	for _, user := range app.ACL.Users {
		members = append(members, userMember(user))
	}
	for _, group := range app.ACL.Groups {
		members = append(members, groupMember(group))
	}
	slices.Sort(members)
	return slices.Compact(members)
}

// audienceOf finds or adds the audience of an application.
func (b *batch) audienceOf(app *status.Application) int64 {
	members := membersOf(app)
	digest := digestOf(members...)
	id := b.audiences[digest]
	if id == 0 {
		id = b.number(sqlOf("SELECT id FROM audiences WHERE digest = ?", digest))
	}
	if id == 0 {
		id = 1 + b.number(sqlOf("SELECT coalesce(max(id), 0) FROM audiences"))
		b.exec(insertInto("audiences", "", field{"id", id}, field{"digest", digest}))
		for _, member := range members {
			b.exec(insertInto("audience_members", "", field{"member", member}, field{"audience", id}))
		}
	}
	b.audiences[digest] = id
	return id
}

// rights is what one viewer may see: all of the applications of some audiences, and the work of some users.
type rights struct {
	all       bool
	audiences []int64
	users     []string // as keys
}

func (t *transaction) rightsOf(viewer access.Viewer) *rights {
	if viewer.Admin {
		return &rights{all: true}
	}
	found := new(rights)
	members := []string{everyone}
	for _, name := range viewer.Names {
		if name != "" {
			members = append(members, userMember(name))
			found.users = append(found.users, nameKey(name))
		}
	}
	for _, group := range viewer.Groups {
		members = append(members, groupMember(group))
	}
	query := sqlOf("SELECT DISTINCT audience FROM audience_members WHERE").thenClause(inTexts("member", members))
	found.audiences = t.numbers(query)
	return found
}

// waysToWork are conditions on a table with the columns audience and who. A row is visible if it meets any.
// The work outside sessions has its application's owner as who, and an owner is in the audience anyway.
func (r *rights) waysToWork() []clause {
	if r.all {
		return []clause{allOf()}
	}
	return []clause{inNumbers("audience", r.audiences), inTexts("who", r.users)}
}

// waysToAttempts are the same for attempts, of which a user also sees those that they had a session on.
func (r *rights) waysToAttempts() []clause {
	if r.all {
		return []clause{allOf()}
	}
	ownSessions := sqlOf("id IN (SELECT attempt FROM attempt_users WHERE").thenClause(inTexts("who", r.users)).then(")")
	return []clause{inNumbers("audience", r.audiences), ownSessions}
}

// maxLabels bounds a text query. A viewer in more audiences sees so much that labels would save little.
const maxLabels = 200

// labels are such that a row is visible if it has one. They are nil for an admin, and if they are too many.
func (r *rights) labels() (labels []string) {
	if r.all || len(r.audiences) > maxLabels {
		return nil
	}
	for _, audience := range r.audiences {
		labels = append(labels, audienceLabel(audience))
	}
	for _, user := range r.users {
		labels = append(labels, userLabel(user))
	}
	return labels
}
