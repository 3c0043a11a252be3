package admin

import (
	"slices"
	"time"

	"flashgate/internal/config"
)

const view, operate = config.ViewRole, config.OperateRole

var routes = slices.Concat([]route{
	{pattern: "GET /api/ping", answer: ping, least: view, audience: payers},
	{pattern: "POST /api/cache/purge", answer: purgeCache, least: operate, action: "purge", fields: []string{"path"}, anyProcess: true},
	{pattern: "POST /api/buyers/erase", answer: eraseBuyer, action: "erase buyer", fields: []string{"buyer_id", "dry_run"}, timeout: 30 * time.Minute},
	{pattern: "GET /api/changes", answer: listChanges, least: view, query: []string{"limit", "after", "of"}},
	{pattern: "POST " + importsPath, answer: importSales, action: "import", query: []string{"apply", "dates", "decimal"}, fileBody: true, timeout: 5 * time.Minute},
	{pattern: "GET /api/rooms", answer: listRooms, least: view, anyProcess: true},
	{pattern: "GET /api/rooms/{room}", answer: showRoom, least: view, audience: owners, anyProcess: true},
	{pattern: "POST /api/rooms/{room}/pause", answer: pauseRoom, least: operate, action: "pause room", anyProcess: true},
	{pattern: "POST /api/rooms/{room}/resume", answer: resumeRoom, least: operate, action: "resume room", anyProcess: true},
	{pattern: "POST /api/rooms/{room}/capacity", answer: setRoomCapacity, least: operate, action: "room capacity", fields: []string{"capacity", "expect"}, anyProcess: true},
	{pattern: "POST /api/rooms/{room}/message", answer: setRoomMessage, least: operate, action: "room message", fields: []string{"text", "expect"}, anyProcess: true},
	{pattern: "GET /api/series", answer: listSeries, least: view, audience: owners},
	{pattern: "GET /api/sales", answer: listSales, least: view, audience: owners, query: []string{"limit", "after", "counts", "archived", "id"}},
	{pattern: "GET /api/sales/{id}", answer: showSale, least: view, audience: owners},
	{pattern: "PUT /api/sales/{id}", answer: declareSale, action: "declare", audience: owners, query: []string{"dry_run"}, wholeBody: true},
	{pattern: "DELETE /api/sales/{id}", answer: discardSale, action: "delete", audience: owners},
	{pattern: "POST /api/sales/{id}/pause", answer: pauseSale, least: operate, action: "pause", audience: owners},
	{pattern: "POST /api/sales/{id}/resume", answer: resumeSale, least: operate, action: "resume", audience: owners},
	{pattern: "POST /api/sales/{id}/restock", answer: restockSale, least: operate, action: "restock", audience: owners, fields: []string{"total", "variant", "expect"}},
	{pattern: "POST /api/sales/{id}/extend", answer: extendSale, least: operate, action: "extend", audience: owners, fields: []string{"ends_at", "expect"}},
	{pattern: "POST /api/sales/{id}/recover", answer: recoverSale, action: "recover", timeout: 30 * time.Minute},
	{pattern: "GET /api/sales/{id}/audit", answer: auditSale, least: view, timeout: 30 * time.Minute},
	{pattern: "GET /api/sales/{id}/report", answer: showReport, least: view, timeout: 30 * time.Minute},
	{pattern: "GET /api/sales/{id}/raffle", answer: showDraw, least: view, audience: owners},
	{pattern: "GET /api/sales/{id}/raffle/events", answer: listRaffleEvents, least: operate, audience: payers, query: []string{"after"}},
	{pattern: "GET /api/sales/{id}/orders", answer: listOrders, least: view, query: append([]string{"limit", "after"}, orderFilters...)},
	{pattern: "GET /api/sales/{id}/export", answer: exportOrders, least: operate, query: orderFilters, timeout: 30 * time.Minute},
	{pattern: "POST /api/sales/{id}/retry", answer: retryParked, least: operate, action: "retry parked", timeout: 30 * time.Minute},
	{pattern: "POST /api/sales/{id}/cancel-parked", answer: cancelParked, least: operate, action: "cancel parked", timeout: 30 * time.Minute},
	{pattern: "GET /api/sales/{id}/orders/{order}", answer: showOrder, least: view},
	{pattern: "POST /api/sales/{id}/orders/{order}/paid", answer: payOrder, action: "paid", audience: payers},
	{pattern: "POST /api/sales/{id}/orders/{order}/cancel", answer: cancelOrder, least: operate, action: "cancel", audience: payers, fields: []string{"expect"}},
	{pattern: "POST /api/sales/{id}/orders/{order}/retry", answer: retryOrder, least: operate, action: "retry"},
	{pattern: "POST /api/sales/{id}/orders/{order}/extend", answer: extendOrder, least: operate, action: "extend order", audience: payers, fields: []string{"pay_by"}},
}, checkoutRoutes("/api/checkouts/{reference}"), checkoutRoutes("/api/sales/{id}/checkouts/{reference}"))
