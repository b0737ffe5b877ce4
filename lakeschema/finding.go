package lakeschema

// Severity says how much a finding matters.
type Severity string

// The severities, gravest first.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// Finding is something that a person should know. Rule is the permanent id of its entry in
// `lakeplan rules`. Fix may have several lines, which are to be shown as they are.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Path     Path     `json:"path"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix"`
	Pos      Position `json:"position,omitzero"`
}

// Rule explains one kind of finding, or one reason for a closed gate.
type Rule struct {
	// ID is permanent.
	ID string `json:"id"`
	// Group is its heading in `lakeplan rules`. The readers' rules, which share one, leave it empty.
	Group    string   `json:"group"`
	Severity Severity `json:"severity"`
	// Adjustable is set if a policy may change the severity or turn the rule off.
	Adjustable bool   `json:"adjustable"`
	Summary    string `json:"summary"`
	Reason     string `json:"reason"`
	Remedy     string `json:"remedy"`
}
