package kvstore

import (
	"iter"
	"math"

	"historyd/internal/status"
)

// Holder is somebody's stage that used cores for a while. Stage is nil if it is out of the reader's scope.
type Holder struct {
	Stage    *status.Stage
	CoreTime float64
}

// Holders finds what used cores between two times. It and CoreTimeBeside are the only reads that tell of work
// out of scope: only that it was there, and how much.
func (v *View) Holders(from, to int64) iter.Seq[Holder] {
	return func(yield func(Holder) bool) {
		for key := range v.busyBetween(from, to) {
			if !yield(v.holder(key, from, to)) {
				return
			}
		}
	}
}

// CoreTimeBeside is what other stages used from a stage's first task to its last.
func (v *View) CoreTimeBeside(stage *status.Stage) (coreTime float64) {
	from, to := stage.FirstLaunch, stage.LastFinish
	for key, brief := range v.busyBetween(from, to) {
		switch {
		case key.A == stage.ID:
		case brief.firstLaunch >= from && brief.busyUntil() <= to:
			coreTime += float64(brief.coreTime)
		default:
			coreTime += v.holder(key, from, to).CoreTime
		}
	}
	return coreTime
}

func (v *View) holder(key Key, from, to int64) (holder Holder) {
	stage, err := stageTable.get(v.attempt.file, key)
	v.fail(err)
	if stage == nil {
		return holder
	}
	running := stage.Tally.Running * max(0, to-max(from, stage.FirstLaunch, stage.LastFinish))
	holder.CoreTime = stage.Profile.Between(max(from, stage.FirstLaunch), to) + float64(running)*stage.TaskCores
	if v.scope.Sees(stage.Owner.User) {
		holder.Stage = stage
	}
	return holder
}

func (b *stageBrief) busyUntil() int64 {
	if b.hasRunningTasks {
		return math.MaxInt64
	}
	return b.lastFinish
}

// busyBetween yields the stages that had tasks between two times, in scope or not.
func (v *View) busyBetween(from, to int64) iter.Seq2[Key, *stageBrief] {
	return func(yield func(Key, *stageBrief) bool) {
		for _, page := range v.busyPages() {
			if page.from >= to || page.to <= from {
				continue
			}
			for i := range page.items {
				brief := &page.items[i].value
				busy := brief.firstLaunch != 0 && brief.firstLaunch < to && brief.busyUntil() > from
				if busy && !yield(page.items[i].key, brief) {
					return
				}
			}
		}
	}
}

// busyPage is a page of briefs, with when any of its stages had tasks.
type busyPage struct {
	items    []item[stageBrief]
	from, to int64
}

// busyPages are worked out once for a view. Stages that are near in id are near in time, so a search skips most.
func (v *View) busyPages() []busyPage {
	if v.busy != nil {
		return v.busy
	}
	for _, items := range stageBriefs.read(v).pages {
		page := busyPage{items: items, from: math.MaxInt64}
		for i := range items {
			brief := &items[i].value
			if brief.firstLaunch != 0 {
				page.from = min(page.from, brief.firstLaunch)
				page.to = max(page.to, brief.busyUntil())
			}
		}
		v.busy = append(v.busy, page)
	}
	return v.busy
}

// UsedCores is the average of the cores that ended tasks used, in each of a period's equal parts.
// coreTime is that of all tasks, ended or not.
func (v *View) UsedCores(period status.Period, parts int) (used []float64, coreTime int64) {
	used = make([]float64, parts)
	width := float64(max(1, period.To-period.From)) / float64(parts)
	for key, brief := range stageBriefs.read(v).all {
		if !v.seesBrief(&brief.timing) {
			continue
		}
		coreTime += brief.coreTime + brief.openCoreTime
		if brief.coreTime == 0 {
			continue
		}
		// Only a stage that reaches across parts needs its profile.
		part := period.Slot(brief.firstLaunch, parts)
		if brief.firstLaunch != 0 && part == period.Slot(brief.lastFinish, parts) {
			used[part] += float64(brief.coreTime) / width
			continue
		}
		stage := one(v, stageTable, key, stageUser)
		if stage != nil {
			period.SpreadProfile(used, &stage.Profile, stage.FirstLaunch, stage.LastFinish)
		}
	}
	return used, coreTime
}
