"""Google's language (`hl`) and country (`gl`) codes for a study."""

from rankdrift.crawler.sources import SOURCES, load_object
from rankdrift.db.study.model import Study

# Wikipedia editions whose code is also an `hl` value that SerpApi accepts.
_SERPAPI_LANGUAGE_CODES = """
    af ak am ar az be bg bh bn br bs ca chr ckb co cs cy da de ee el en eo es et eu fa fi fo fr fy
    ga gd gl gn gu ha haw he hi hr ht hu hy ia id ig is it ja ka kg kk kl km kn ko ku ky la lg ln
    lo lt lv mg mi mk ml mn mr ms mt my ne nl nn no nso ny oc om or pa pcm pl ps pt qu rm rn ro ru
    rw sd sh si sk sl sn so sq sr st su sv sw ta te tg th ti tk tl tn to tr tt tum tw ug uk ur uz
    vi wo xh yi yo zu
"""
SERPAPI_LANGUAGES = frozenset(_SERPAPI_LANGUAGE_CODES.split())
# ISO 3166-1 without its newest territories, plus `uk` and the withdrawn `an`.
_SERPAPI_COUNTRY_CODES = """
    ad ae af ag ai al am an ao aq ar as at au aw az ba bb bd be bf bg bh bi bj bm bn bo br bs bt bv
    bw by bz ca cc cd cf cg ch ci ck cl cm cn co cr cu cv cx cy cz de dj dk dm do dz ec ee eg eh er
    es et fi fj fk fm fo fr ga gb gd ge gf gg gh gi gl gm gn gp gq gr gs gt gu gw gy hk hm hn hr ht
    hu id ie il im in io iq ir is it je jm jo jp ke kg kh ki km kn kp kr kw ky kz la lb lc li lk lr
    ls lt lu lv ly ma mc md me mg mh mk ml mm mn mo mp mq mr ms mt mu mv mw mx my mz na nc ne nf ng
    ni nl no np nr nu nz om pa pe pf pg ph pk pl pm pn pr ps pt pw py qa re ro rs ru rw sa sb sc sd
    se sg sh si sj sk sl sm sn so sr st sv sy sz tc td tf tg th tj tk tl tm tn to tr tt tv tw tz ua
    ug uk um us uy uz va vc ve vg vi vn vu wf ws ye yt za zm zw
"""
SERPAPI_COUNTRIES = frozenset(_SERPAPI_COUNTRY_CODES.split())

# Editions that Google names differently, or serves through the standard written language.
_HL_BY_EDITION = {
    "als": "de",
    "ary": "ar",
    "arz": "ar",
    "be-tarask": "be",
    "gan": "zh-cn",
    "hyw": "hy",
    "jv": "jw",
    "simple": "en",
    "wuu": "zh-cn",
    "zh-classical": "zh-tw",
    "zh-min-nan": "zh-tw",
    "zh-yue": "zh-tw",
}
_REGIONAL_HL_CODES = ("pt-br", "pt-pt", "zh-cn", "zh-tw")
_TRADITIONAL_CHINESE_COUNTRIES = ("hk", "mo", "tw")
_PAGE_LANGUAGE_BY_HL = {"jw": "jv", "tl": "fil"}


def get_hl_code(study: Study) -> str:
    """Return the `hl` parameter, or "en" if the search source does not accept the language."""
    edition = study.wikipedia_edition
    if study.language in _REGIONAL_HL_CODES:
        return study.language
    if edition == "zh":
        return "zh-tw" if study.country in _TRADITIONAL_CHINESE_COUNTRIES else "zh-cn"
    if edition in _HL_BY_EDITION:
        return _HL_BY_EDITION[edition]
    source = SOURCES.get(study.search.source)
    if source and source.languages and edition not in load_object(source.languages):
        return "en"
    return edition


def get_language_tag(study: Study) -> str:
    """Return the BCP 47 tag of the interface that `get_hl_code` requests, such as "zh-TW"."""
    hl_code = get_hl_code(study)
    language, separator, region = _PAGE_LANGUAGE_BY_HL.get(hl_code, hl_code).partition("-")
    return language + separator + (region.upper() if len(region) == 2 else region)
