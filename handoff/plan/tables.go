package plan

import (
	"slices"
	"strings"
	"unicode"

	"github.com/stepseal/stepseal/handoff/lazy"
)

var (
	titleColumns = commaList("task,tasks,step,todo,action,work item,milestone,phase,stage,deliverable," +
		"tarea,tarefa,tâche,aufgabe,zadanie,paso,passo,schritt,fase,etapa,étape,etap,задача,шаг,этап," +
		"任务,步骤,阶段,タスク,フェーズ,작업,단계")
	detailColumns = commaList("title,name,description,what,change,item,feature,work,scope,goal")
	statusColumns = commaList("status,state,done,progress,estado,stato,statut,état,статус,状态,狀態,状態,상태")
)

// cell returns the row's text in the first of the named columns that has any.
func (p *passage) cell(names ...string) string {
	for _, name := range names {
		i := slices.Index(p.columns, name)
		if i >= 0 && i < len(p.cells) && p.cells[i] != "" {
			return p.cells[i]
		}
	}
	return ""
}

// rowStatus returns the row's status. With no column for that, it may be a tick that starts a cell.
func (p *passage) rowStatus() string {
	i := slices.IndexFunc(p.cells, cancelledRE().MatchString)
	if i > 0 && strings.Contains(p.text(), "~~") {
		return p.cells[i] // A struck-out row would otherwise count as done.
	}
	status := p.cell(statusColumns()...)
	if status != "" {
		return status
	}
	if slices.ContainsFunc(p.cells, func(cell string) bool { return strings.HasPrefix(cell, "✅") }) {
		return "✅"
	}
	return ""
}

// isNumberedRow reports whether a row's first cell is only a number or an id.
func (p *passage) isNumberedRow() bool {
	if len(p.cells) == 0 {
		return false
	}
	number, rest := cutNumbering(withoutEmphasis(p.cells[0]) + ". ")
	return number.id != "" && strings.Trim(rest, ". ") == ""
}

// rowTitle returns the cell that says what a row's work is. A cell with only an id does not.
// A row with a number and a status needs no known name for that column.
func (p *passage) rowTitle() string {
	if p.cells == nil {
		return ""
	}
	for _, name := range slices.Concat(titleColumns(), detailColumns()) {
		_, text := cutNumbering(p.cell(name) + ". ")
		if strings.ContainsFunc(text, unicode.IsLetter) {
			return p.cell(name)
		}
	}
	number, title := cutNumbering(withoutEmphasis(p.cells[0]))
	if number.id != "" && title != "" {
		return p.cells[0]
	}
	isListed := p.isNumberedRow() || (p.rowStatus() != "" && len(p.cells) > 2 && len(p.cells[0]) < len(p.cells[1]))
	switch {
	case isListed && len(p.cells) > 1 && p.cells[1] != p.rowStatus() && !onlyIDRE().MatchString(p.cells[1]):
		return p.cells[1]
	case p.cell(statusColumns()...) != "" && p.cells[0] != p.rowStatus():
		return p.cells[0]
	}
	return ""
}

// tableReadings returns a reading for the tables that have the same column of work, or the same columns.
// Tables with other columns are one reading too, if the numbers of their rows run on.
func (d *document) tableReadings() []*reading {
	tables := collectSeries(d.passages, func(p *passage) (string, bool) {
		return strings.Join(p.columns, "|"), p.rowTitle() != ""
	})
	joined := joinSeries(tables, func(earlier, later series) bool {
		a, b := earlier.last(), later.first()
		rowsRunOn := a.isNumberedRow() && b.isNumberedRow() && follows(a.cells[0], b.cells[0])
		return rowsRunOn || (a.workColumn() != "" && a.workColumn() == b.workColumn())
	})

	var readings []*reading
	for _, s := range slices.Concat(tables, joined) {
		readings = append(readings, &reading{structure: byTable, anchors: s})
	}
	return readings
}

// workColumn returns the name of the row's first column like "Task" or "Phase", or "".
func (p *passage) workColumn() string {
	return firstWhere(p.columns, func(name string) bool { return slices.Contains(titleColumns(), name) })
}

// tableRuleRE matches the line under the names of the columns, such as "|---|:-:|".
var tableRuleRE = lazy.Regexp(`^\|?(?:\s*:?-+:?\s*\|)+(?:\s*:?-+:?\s*)?$`)

func splitCells(row string) []string {
	cells := splitTopLevel(strings.Trim(row, "| "), "|")
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

// firstWordyCell returns the first cell of a row that is more than an id, a date or a hash.
func (p *passage) firstWordyCell() string {
	return firstWhere(p.cells, func(cell string) bool { return !onlyIDRE().MatchString(cell) })
}

// onlyIDRE matches a cell like "T-12", "2026-03-01" or "a1b2c3d".
var onlyIDRE = lazy.Regexp(`^[^\pL]*(?:[[:alpha:]]{0,4}-?\d[\w.-]*|[[:xdigit:]]{7,})?[^\pL]*$`)

func hasStatusCell(p *passage) bool { return p.rowStatus() != "" }

func hasWorkColumn(p *passage) bool { return p.workColumn() != "" }
