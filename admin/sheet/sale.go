package sheet

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"flashgate/admin/draft"
)

// Sale is the rows that have one id.
type Sale struct {
	ID string
	// Draft has a key for each column. Those of empty cells are empty.
	Draft draft.Draft

	idCell  *cell
	columns []column
	// own is the row without a variant, or nil.
	own      *line
	variants []*line
	// sources has the cell of each filled field, by the name that a mistake has, such as variants[1].stock.
	sources map[string]*cell
}

// line is a row's filled cells.
type line struct {
	number int
	cells  []*cell
}

type cell struct {
	column        *column
	row           int
	written, text string // as the file has it, and as the config file would
	sign          string // of the currency, beside a price
}

func (c *cell) place() Place { return Place{c.row, c.column.header} }

// find returns nil for an empty cell, and for any of a nil line.
func (l *line) find(wanted key) *cell {
	if l == nil {
		return nil
	}
	for _, cell := range l.cells {
		if cell.column.key == wanted {
			return cell
		}
	}
	return nil
}

func (s *Sale) lines() []*line {
	if s.own == nil {
		return s.variants
	}
	return append([]*line{s.own}, s.variants...)
}

func (s *Sale) cells() iter.Seq[*cell] {
	return func(yield func(*cell) bool) {
		for _, line := range s.lines() {
			for _, cell := range line.cells {
				if !yield(cell) {
					return
				}
			}
		}
	}
}

func (s *Sale) has(wanted key) bool {
	return slices.ContainsFunc(s.columns, func(c column) bool { return c.key == wanted })
}

// groupRows gives each row to its sale. A variant's row with no id belongs to the sale above it, as under a merged cell.
func (s *Sheet) groupRows(columns []column, rows []row) {
	byID := map[string]*Sale{}
	var current *Sale
	for _, row := range rows {
		line := lineOf(columns, row)
		id, isVariant := line.find(saleID), line.find(variantID) != nil
		switch {
		case len(line.cells) == 0:
			continue
		case id == nil && (current == nil || !isVariant):
			s.Mistakes.Add(Place{row.number, headerOf(columns, "id")}, "id is missing; fill it in, or delete the row")
			current = nil
			continue
		case id != nil && byID[id.text] == nil:
			current = &Sale{ID: id.text, idCell: id, columns: columns, sources: map[string]*cell{}}
			byID[id.text], s.Sales = current, append(s.Sales, current)
		case id != nil:
			current = byID[id.text]
		}
		switch {
		case isVariant:
			current.variants = append(current.variants, line)
		case current.own == nil:
			current.own = line
		default:
			s.refuse(id, "as in row %d; give each sale its own id, or fill in the column variant", current.own.number)
		}
	}
}

func lineOf(columns []column, r row) *line {
	filled := &line{number: r.number}
	for i, written := range r.cells[:min(len(r.cells), len(columns))] {
		if text := unwrap(written); text != "" && columns[i].Name != "" {
			filled.cells = append(filled.cells, &cell{column: &columns[i], row: r.number, written: written, text: text})
		}
	}
	return filled
}

// headerOf spells a column's name as the file does, if the file has that column.
func headerOf(columns []column, name string) string {
	for _, column := range columns {
		if column.Name != "" && column.name() == name {
			return column.header
		}
	}
	return name
}

// assemble makes the draft from the cells.
func (s *Sheet) assemble(sale *Sale) {
	sale.Draft.Fields, sale.sources["id"] = draft.Fields{}, sale.idCell
	if sale.has(variantID) {
		sale.Draft.Variants = make([]draft.Fields, len(sale.variants))
		for i := range sale.variants {
			sale.Draft.Variants[i] = draft.Fields{}
		}
	}
	for _, column := range sale.columns {
		if column.ofVariant {
			s.assembleOfVariants(sale, column.key)
		}
	}
	for _, column := range sale.columns {
		switch {
		case column.Name == "" || column.ofVariant || column.key == saleID:
		case len(sale.variants) > 0 && slices.Contains(sharedKeys, column.Name):
			s.assembleShared(sale, column.key)
		default:
			s.assembleOfSale(sale, column.key)
		}
	}
	if name, section := sale.Draft.Fields.Contradicted(); name != "" {
		s.refuse(sale.sources[name], "but %s is false; empty one of the two cells", section)
	}
}

func (s *Sale) set(name string, from *cell) {
	if s.Draft.Fields[name] = ""; from != nil {
		s.Draft.Fields[name], s.sources[name] = from.text, from
	}
}

func (s *Sale) setOfVariant(index int, name string, from *cell) {
	if s.Draft.Variants[index][name] = ""; from != nil {
		s.Draft.Variants[index][name], s.sources[variantField(index, name)] = from.text, from
	}
}

func variantField(index int, name string) string {
	return "variants[" + strconv.Itoa(index) + "]." + name
}

func (s *Sheet) assembleOfVariants(sale *Sale, column key) {
	if stray := sale.own.find(column); stray != nil {
		s.refuse(stray, "but the row names no variant; fill in the column variant, or use the column %s", column.Name)
	}
	for i, line := range sale.variants {
		sale.setOfVariant(i, column.Name, line.find(column))
	}
}

// assembleOfSale takes a value that the sale's rows may repeat or leave out.
func (s *Sheet) assembleOfSale(sale *Sale, column key) {
	var first *cell
	for _, line := range sale.lines() {
		cell := line.find(column)
		if first = cmp.Or(first, cell); cell == nil || same(cell, first) {
			continue
		}
		fix := "make them the same, or leave this cell empty"
		if column.Name == "title" {
			fix = "a variant's own title goes in the column variant.title"
		}
		s.refuse(cell, "but row %d has %.60q for the same sale, %.64s; %s", first.row, first.written, sale.ID, fix)
	}
	if first != nil || !column.IsGuard() {
		sale.set(column.Name, first)
	}
}

// sharedKeys are those of a sale that, in a variant's row, can be the variant's.
var sharedKeys = []string{"stock", "price", "sku", "checkout_url"}

// assembleShared gives the sale the value of its own row, or else one that its first row has and no other contradicts.
// Any other value is its variant's, and a stock always is.
func (s *Sheet) assembleShared(sale *Sale, column key) {
	var common *cell
	if stray := sale.own.find(column); column.Name != "stock" {
		common = cmp.Or(stray, sale.commonTo(column))
	} else if stray != nil {
		s.refuse(stray, "but each variant of this sale has its own stock; leave this cell empty")
	}
	sale.set(column.Name, common)
	isUsed := slices.ContainsFunc(sale.lines(), func(l *line) bool { return l.find(column) != nil })
	for i, line := range sale.variants {
		cell, own := line.find(column), sale.sources[variantField(i, column.Name)]
		switch {
		case cell != nil && common != nil && same(cell, common):
			cell = nil
		case cell != nil && own != nil && !same(cell, own):
			s.refuse(cell, "but %s is %.60q; keep one of them", own.column.name(), own.written)
		}
		// Even without a cell of its own the variant is set, or an earlier price of its own would outlast the one that the file gives.
		if own == nil && (isUsed || column.Name == "stock") {
			sale.setOfVariant(i, column.Name, cell)
		}
	}
}

func (s *Sale) commonTo(column key) *cell {
	first := s.variants[0].find(column)
	for _, line := range s.variants {
		if cell := line.find(column); first == nil || cell != nil && !same(cell, first) {
			return nil
		}
	}
	return first
}

func same(a, b *cell) bool {
	return a.text == b.text || a.column.Kind == draft.Money && sameAmount(a.text, b.text) || a.column.Name == "currency" && strings.EqualFold(a.text, b.text)
}

// variantName matches the two names of a variant's field: variants[1].stock in a mistake, and variants.42.stock in a change.
var variantName = regexp.MustCompile(`^variants(?:\[(\d+)\]|\.([^.]+))\.?(.*)$`)

// Place finds the cell that a field came from, or else where that cell belongs.
func (s *Sale) Place(field string) (_ Place, isFilled bool) {
	row := s.lines()[0].number
	if parts := variantName.FindStringSubmatch(field); parts != nil {
		index, err := strconv.Atoi(parts[1])
		if err != nil {
			index = slices.IndexFunc(s.Draft.Variants, func(variant draft.Fields) bool { return variant["id"] == parts[2] })
		}
		if index < 0 || index >= len(s.variants) {
			return Place{Row: row}, false
		}
		return s.placeOfVariant(index, cmp.Or(parts[3], "id"))
	}
	field, _, _ = strings.Cut(field, "[")
	if cell := s.sources[field]; cell != nil {
		return cell.place(), true
	}
	if field == "variants" {
		field = variantID.name()
	}
	return Place{row, headerOf(s.columns, field)}, false
}

func (s *Sale) placeOfVariant(index int, name string) (_ Place, isFilled bool) {
	if cell := s.sources[variantField(index, name)]; cell != nil {
		return cell.place(), true
	}
	if own := keysByHeader[fold("variant"+name)]; s.has(own) || !slices.Contains(sharedKeys, name) {
		name = own.name()
	}
	return Place{s.variants[index].number, headerOf(s.columns, name)}, false
}
