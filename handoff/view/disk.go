package view

// Collected counts what gc removed, or would remove.
type Collected struct {
	DryRun bool `json:"dry_run"`
	// KeepDays is how long an ended task keeps everything. RecentTasks counts those that still do.
	KeepDays    int `json:"keep_days"`
	RecentTasks int `json:"recent_tasks"`

	Checkpoints int `json:"checkpoints"`
	Refs        int `json:"refs"`    // other than those of the checkpoints
	Logs        int `json:"logs"`    // that were shortened
	Reports     int `json:"reports"` // the lists of tests that checks reported
	Originals   int `json:"originals"`
	Folders     int `json:"folders"` // temporary folders and copies
	// Bytes leaves out git's objects, which git frees at its own next gc.
	Bytes int64 `json:"bytes"`

	Disk DiskUse `json:"disk"`
}

// DiskUse is how many bytes stepseal uses for one repository.
type DiskUse struct {
	Total int64      `json:"total"`
	Parts []DiskPart `json:"parts"` // the largest first
	Refs  int        `json:"refs"`
}

// DiskPart is the size of a top-level folder of the state, or of stepseal's objects in git.
type DiskPart struct {
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`
}
