package guard

import "testing"

func TestLikeIgnoresCaseAndAPlainStarIsItself(t *testing.T) {
	newRig(t, nil, `
- {name: bots, match: {where: {header:User-Agent: {like: ["*bot*", "curl/*"]}}}, action: deny}
- {name: star, match: {where: {query:q: "a*"}}, action: deny}`).expect(
		"GET /|User-Agent: GoogleBOT/2 => 403 bots", "GET /|User-Agent: Curl/8 => 403 bots", "GET /|User-Agent: libcurl/8 => pass", "GET / => pass",
		"GET /?q=a* => 403 star", "GET /?q=ab => pass")
}

func TestAnEmptyValueNeverWorksInTheVisitorsFavour(t *testing.T) {
	newRig(t, nil, `
- {name: has, match: {path: /has, where: {query:a: {present: true}}}, action: deny}
- {name: lacks, match: {path: /lacks, where: {cookie:s: {present: false}}}, action: deny}
- {name: guest, match: {path: /guest, where: {buyer: {present: false}}}, action: deny}
- {name: object, match: {path: /json, where: {json:coupon: {present: true}}}, action: deny}
- {name: all, match: {path: /all}, unless: {where: {query:api: {present: true}}}, action: deny}`).expect(
		"GET /has?a=1 => 403 has", "GET /has?a => 403 has", "GET /has?b=1 => pass",
		"GET /lacks => 403 lacks", "GET /lacks|Cookie: s= => 403 lacks", "GET /lacks|Cookie: s=1 => pass",
		"GET /guest => 403 guest", "GET /guest|X-Buyer: ann => pass",
		`POST /json|>{"coupon": {"code": 1}} => 403 object`, `POST /json|>{"other": {}} => pass`,
		"GET /all?api=pay => pass", "GET /all?api= => 403 all", "GET /all?api=pay&api= => 403 all", "GET /all => 403 all")
}

func TestAStarInBracketsIsAnyIndex(t *testing.T) {
	const multipart = "POST /|Content-Type: multipart/form-data; boundary=b|>--b\r\nContent-Disposition: form-data; name=\"items[2][id]\"\r\n\r\n7\r\n--b--"
	newRig(t, nil, `
- {name: form, match: {where: {"form:items[*][id]": 7}}, action: deny}
- {name: query, match: {where: {"query:id[*]": 7}}, action: deny}`).expect(
		"POST /|>items[0][id]=7 => 403 form", "POST /|>Items%5B%5D%5Bid%5D=7 => 403 form", "POST /|>items[*][id]=7 => 403 form", multipart+" => 403 form",
		"POST /|>items[0][size]=7&items[0][id]=8&items[0][x][id]=7&items[0=7 => pass",
		"GET /?id[]=7 => 403 query", "GET /?id[a]=1&id[3]=7 => 403 query", "GET /?id=7&ids[]=7&id[1][2]=7 => pass")
}

func TestUnlessExemptsFromItsOwnRuleOnly(t *testing.T) {
	newRig(t, nil, `
- name: closed
  action: deny
  unless: [{path: /pay/**}, {methods: [GET], where: {query:key: sesame}}, {ip: 203.0.113.0/24}]
- {name: once, match: {path: "/**/{id}/edit"}, key: [path:id], limit: 1/1h}`).expect(
		"POST /pay/callback => pass", "GET /search/../pay => 403 closed", "GET / => 403 closed", "203.0.113.9 GET /a/.. => pass",
		"GET /?key=sesame => pass", "POST /?key=sesame => 403 closed", "GET /?key=sesame&key=other => 403 closed",
		"GET /pay/a/1/edit => pass", "GET /pay/2/edit => pass", "GET /pay/b/edit/1/edit => 429 once")
}

func TestADoubtfulRequestIsNotAllowedPastAnUnless(t *testing.T) {
	newRig(t, nil, `
- {name: api, match: {path: /api/**}, unless: [{path: /api/login}, {where: {query:op: buy}}], action: allow}
- {name: rest, action: deny}`).expect(
		"GET /api/a?op=x => pass", "GET /api/login => 403 rest", "GET /api/x/../login => 403 rest", "GET /api/a?op=x&op=buy => 403 rest")
}
