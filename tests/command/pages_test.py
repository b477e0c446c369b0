"""--paginate and --page-cursor."""
import json

from case import Case
from support.server import drop, reply


def linking(body, target):
    return reply(200, body, {"Link": f'<{target}>; rel="next"'})


def page(**members):
    return reply(200, json.dumps(members))


class Links(Case):
    def test_each_page_is_retried_on_its_own_and_gets_a_line(self):
        api = self.server(linking("one", "/2"), drop, linking("two\n", "3"), reply(200, "three"))
        self.assertEqual(self.steady("--paginate", "--base-delay=0", api.url()),
                         b"one\ntwo\nthree\n")
        self.assertEqual([r.target for r in api.requests], ["/", "/2", "/2", "/3"])

    def test_max_pages_stops_early(self):
        api = self.server(linking("one", "/2"), linking("two", "/3"))
        self.assertEqual(self.steady("--paginate", "--max-pages=2", api.url()), b"one\ntwo\n")
        self.assertEqual(len(api.requests), 2)

    def test_a_walk_that_is_cut_short_is_no_success_and_no_usage_error(self):
        other = self.server()
        for step in (reply(404), linking("", "/"), linking("", other.url())):
            self.steady("--paginate", self.server(linking("", "/2"), step).url(), status=1)
        self.assertEqual(other.requests, [])

    def test_a_write_that_was_applied_for_an_earlier_page_counts(self):
        self.steady("--paginate", "-dq", self.server(linking("", "/2"), reply(400)).url(), status=3)


class LinksInMembers(Case):
    ODATA = ("--page-link", "@odata.nextLink")

    @staticmethod
    def odata(link, value=1):
        return page(value=value, **{"@odata.nextLink": link})

    def test_whole_and_relative_urls_are_followed(self):
        api = self.server(lambda _: self.odata(api.url("/v1/a?$skiptoken=x%2F")),
                          self.odata("b?page=3"), page(value=3))
        self.assertEqual(len(self.steady(*self.ODATA, api.url("/v1/a?$top=1")).splitlines()), 3)
        self.assertEqual([r.target for r in api.requests],
                         ["/v1/a?$top=1", "/v1/a?$skiptoken=x%2F", "/v1/b?page=3"])

    def test_another_origin_a_circle_and_what_is_no_url_end_the_walk(self):
        other = self.server()
        for link, cause in (other.url(), "leaves the origin"), ("/", "earlier page"), (3, "no URL"):
            api = self.server(self.odata("/2"), self.odata(link, 2))
            self.steady(*self.ODATA, api.url(), status=1)
            self.assertIn(cause, self.stderr)
            self.assertEqual(len(api.requests), 2)
        self.assertEqual(other.requests, [])

    def test_a_url_is_not_sent_as_a_cursor(self):
        for link in "https://api.example/v1/a", "?page=2", "/b?page=2", "/v1/query/01g-2000":
            api = self.server(self.odata(link))
            self.steady("--page-cursor", "c=@odata.nextLink", api.url("/v1/a"), status=1)
            self.assertIn("--page-link @odata.nextLink", self.stderr)
            self.assertEqual(len(api.requests), 1)

    def test_a_cursor_may_start_with_a_slash(self):
        api = self.server(page(next="/9j/4A=="), page())
        self.steady("--page-cursor", "c=next", api.url("/v1/a"))
        self.assertEqual(api.requests[1].target, "/v1/a?c=%2F9j%2F4A%3D%3D")


class Cursors(Case):
    STRIPE = ("--page-cursor", "starting_after=data.-1.id", "--page-while", "has_more")

    def test_the_last_items_id_leads_on_while_there_is_more(self):
        api = self.server(page(data=[{"id": "a"}, {"id": "b&c"}], has_more=True),
                          page(data=[{"id": 7}], has_more=True), page(data=[], has_more=False))
        self.assertEqual(len(self.steady(*self.STRIPE, api.url("/?n=2")).splitlines()), 3)
        self.assertEqual([r.target for r in api.requests],
                         ["/?n=2", "/?n=2&starting_after=b%26c", "/?n=2&starting_after=7"])

    def test_an_absent_null_or_empty_cursor_ends_the_walk(self):
        for last in (page(), page(meta={"next": None}), page(meta={"next": ""})):
            api = self.server(page(meta={"next": "x"}), last)
            self.steady("--page-cursor", "c=meta.next", api.url())
            self.assertEqual(len(api.requests), 2)

    def test_a_name_may_hold_dots_and_any_valid_json_may_stand_beside_it(self):
        api = self.server(reply(200, r'{"@odata.next": 123456789012345678901, "s": "\ud83d"}'), page())
        self.steady("--page-cursor", "skip=@odata.next", api.url())
        self.assertEqual([r.target for r in api.requests], ["/", "/?skip=123456789012345678901"])
        self.assertEqual(self.stderr, "")

    def test_a_member_that_no_page_had_is_named(self):
        self.steady("--page-cursor", "c=meta.nxet", self.server(page(meta={"next": "x"})).url())
        self.assertIn("meta.nxet", self.stderr)

    def test_one_cursor_may_lead_through_pages_that_differ(self):
        api = self.server(page(scroll="s", hits=[1]), page(scroll="s", hits=[2]), page(hits=[]))
        self.assertEqual(len(self.steady("--page-cursor", "id=scroll", api.url()).splitlines()), 3)

    def test_a_page_that_hides_its_successor_is_an_error(self):
        for step, cause in ((reply(200, "<html>"), "JSON"), (page(data=[]), "has_more"),
                            (page(data=[], has_more=True), "no cursor"),
                            (page(data=[{"id": 1}], has_more=True), "repeats")):
            self.steady(*self.STRIPE, self.server(step).url(), status=1)
            self.assertIn(cause, self.stderr)

    def test_flags_that_would_do_nothing_are_refused(self):
        self.assert_refused("--page-cursor", "--page-while", "more")
        self.assert_refused("--paginate", "--max-pages", "2")
        self.assert_refused("NAME=MEMBER", "--page-cursor", "next")
        self.assert_refused("-o", "--paginate", "-o", "out")
