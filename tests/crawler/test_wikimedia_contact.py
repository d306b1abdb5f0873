"""A crawl starts only with a contact that Wikimedia's gateway recognizes."""

import pytest

from rankdrift.crawler.checks import check_contact
from rankdrift.db.study.model import Study
from rankdrift.errors import InputError


def create_study(contact):
    return Study(contact=contact, search={"source": "none"})


@pytest.mark.parametrize(
    "contact", ["a@u-tokyo.ac.jp", "A.B+c@1und1.DE", "https://me.example/; a@163.com"]
)
def test_recognized_contact_is_accepted(contact):
    check_contact(create_study(contact))


@pytest.mark.parametrize("contact", ["a@iis.u-tokyo.ac.jp", "a@163.com", "a@localhost"])
def test_unrecognized_contact_error_includes_the_fix(contact):
    with pytest.raises(InputError, match='contact = "https://'):
        check_contact(create_study(contact))


def test_crawl_with_unrecognized_contact_sends_no_request(project, sites):
    project.write_study(contact="a@163.com")
    assert "10 requests a minute" in project.run_command("crawl", status=2).stderr
    assert sites.requests == []
