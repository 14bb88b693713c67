package status

//msgp:tuple LogFile Copy Head Entry Version

// Version tells whether a log has changed since it was last listed.
type Version struct {
	Shape    uint64 // a hash of its files' names and sizes
	Modified int64  // in nanoseconds
}

// LogFile is the catalog's record of a file, or a folder of rolled parts, in a log directory.
type LogFile struct {
	Dir, Name  string
	Volume     uint64 // which file system Dir was on, to tell "unmounted" from "emptied"
	Version    Version
	Size       int64
	InProgress bool
	Problem    string // why it holds no application
	Foreign    bool   // it is not a log at all
	Copies     []Copy

	// Digest is a hash of a finished log's bytes, or zero.
	// It tells a log that was only touched from one that was edited.
	Digest uint64
	// Touched is the time that its files have now, if they were only touched since Version.
	Touched int64
}

// Copy is an application attempt that a LogFile holds. Only an archive holds more than one.
type Copy struct {
	Member string // the log's name inside an archive
	Head   Head
	Unsure bool  // its end was not looked for, since its replay was about to find it
	Lines  int64 // counted only if the attempt has another copy
}

// Head is what the start and the end of a log say of its attempt. It is far smaller than an Application.
type Head struct {
	ID, AttemptID string
	Name, User    string
	SparkVersion  string
	Start, End    int64
	ACL           ACL
}

// Head is the part of an application that needs no replay.
func (a *Application) Head() Head {
	return Head{a.ID, a.AttemptID, a.Name, a.User, a.SparkVersion, a.Start, a.End, a.ACL}
}

// Application has nothing but the head.
func (h *Head) Application() *Application {
	return &Application{
		ID:           h.ID,
		AttemptID:    h.AttemptID,
		Name:         h.Name,
		User:         h.User,
		SparkVersion: h.SparkVersion,
		Start:        h.Start,
		End:          h.End,
		ACL:          h.ACL,
	}
}

// Entry is the catalog's record of an attempt's store file.
type Entry struct {
	Number            int64 // names the file
	AppID, AttemptID  string
	Dir, Name, Member string  // the copy that was replayed
	Version           Version // of that copy
	// LacksEarlierWork marks a copy that was compacted, or whose first parts are gone.
	LacksEarlierWork bool

	Bytes    int64 // of the file
	Revision int64 // of the file, which can have a later one but no earlier
	LastUsed int64
	// Grew is when its application was last seen at work. It is zero once that has ended.
	Grew int64
}
