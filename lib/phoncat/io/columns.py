"""What a phonetician's labels mean: their case, the letters of stops, and who is a person."""

import re
from collections.abc import Mapping

from .sheets import NO_LABEL, Sheet, fold, key, trim

CUES = ("vot", "f0", "vowel_duration", "closure", "tilt")
LOWER = ("category", "response", "stop", "place", "rate")  # labels that we keep in lower case
LABELS = (*LOWER, "talker", "listener", "continuum", "vowel", "sex")
BARS = ("left", "right", "height")
PARTS = ("_n", "_mean", "_sd")  # of a cue, in a summary
PLACES = dict(zip("bdgptk", ["labial", "alveolar", "velar"] * 2, strict=True))
VOICING = {stop: "voiced" if stop in "bdg" else "voiceless" for stop in "bdgptk"}
LETTER = re.compile(".[:ː]*")  # whose case may count, as with SAMPA's i and I

# Headers for people, as labs and their software write them: subj, subject_nr, PROLIFIC_PID,
# Participant Private ID, workerId, and PCIbex's "MD5 hash of participant's IP address".
PERSON = re.compile(
    "(prolific|mturk|sona|id)?"
    "((?P<talker>talker|speaker|spkr?|sprecher|locuteur|hablante|화자|話者)"
    "|(?P<listener>listener|hearer|rater|hörer|auditeur|oyente|청자)"
    "|part[ie]cipante?|subject|subj?|sbj|sujeto?|pp[nt]|pid|vpn?|(versuchs|proef)?persoo?n|proband"
    "|teilnehmer|worker|respondent|informant|被试|被験者|参加者|참가자|피험자|участник|испытуемый)"
    "(private|public)?(idx?|no|nr|num|number|code|name)?"
    "|(prolific|mturk|sona|run|user|pp|part)(id|nr)|md5hash.*|(?P<maybe>(s|u|unique|response)?id)"
)


def role(header: object) -> str | None:
    """Whom a column names: a "talker", a "listener", "either", "maybe" a person, or None."""
    found = PERSON.fullmatch(re.sub(r"[\W_]|unused", "", key(header)))
    return next((r for r, word in found.groupdict().items() if word), "either") if found else None


def people(table: Sheet, *roles: str) -> list[str]:
    """The columns that name people in these roles, the fullest first."""
    filled = {header: table[header].count() for header in table.cells if role(header) in roles}
    return sorted(filter(filled.get, filled), key=lambda header: -filled[header])


def choose_people(table: Sheet, name: str) -> None:
    """Put the talker or the listener under `name`, if the columns for them agree who is who."""
    found = people(table, name) or people(table, "either")
    if not found and name == "listener" and "place" in table:  # a stimulus's id has one place
        ids = people(table, "maybe")
        found = [h for h in ids if table["place"].groupby(table[h]).nunique().min() > 1]
    if name in found or not found:
        return
    found = [header for header in found if table[header].nunique() > 1] or found[:1]
    who = table.cells[found].dropna().drop_duplicates()
    if who.nunique().min() < len(who):
        raise ValueError(
            f"{table.name}: any of {found} could be the {name}, and they split the rows "
            f"differently. Pass columns={{{name!r}: {found[0]!r}}} to read_{table.kind}, say."
        )
    table.cells[name] = table[found[0]]
    label(table, name)
    table.note(f"took the column {found[0]!r} for the {name}")


def label(table: Sheet, name: str, new: Mapping | None = None) -> None:
    """Make a column trimmed text, without the marks of a missing value, renaming by `new`."""
    table.recode(name, trim)
    blank = NO_LABEL | {"None"} if name == "response" else NO_LABEL  # PsychoPy's "no key"
    texts = {t: None if t in blank else t for t in table.levels(name)}
    for old, to in {**dict.fromkeys(table.missing), **(new or {})}.items():
        same = trim if LETTER.fullmatch(trim(old)) and trim(old) in texts else fold
        texts |= {t: None if to is None else trim(to) for t in texts if same(t) == same(old)}
    table.recode(name, texts.get)


def one_case(table: Sheet, name: str) -> None:
    """Give one spelling to labels that differ only in case, spacing or a last full stop."""
    levels = table.levels(name)
    letters = {stop_letter(text.lower()) for text in levels}
    plain = letters <= {"f", "m"} or (letters <= set(VOICING) and letters & set("bdg"))
    spelling = {fold(text): text for text in reversed(levels)}
    for text in levels:
        if (first := spelling[fold(text)]) != text and LETTER.fullmatch(text) and not plain:
            advice = f"If it is, pass labels={{{name!r}: {{{text!r}: {first!r}}}}}, or rename it"
            problem = f"may or may not be the same as {first!r}. {advice}."
            table.refuse(name, table[name] == text, problem)
    if name in LOWER:
        spelling = {k: re.sub(r"(?<=\w{3})\.$", "", text.lower()) for k, text in spelling.items()}
    table.recode(name, lambda text: spelling[fold(text)])


def stop_letter(text: str) -> str:
    return text.strip("/[]").replace("ɡ", "g")


def code_stops(table: Sheet, name: str) -> None:
    """Voicing, and place if it is not given, from stops coded as b d g p t k."""
    column = name if name in table else "stop"
    voicing = {text: VOICING.get(stop_letter(text)) for text in table.levels(column)}
    stray = table[column].isin([text for text in voicing if not voicing[text]])
    # As categories, b, d and g alone are three, and so are b, p and ph.
    coded = column == "stop" or ({*voicing.values()} >= {*VOICING.values()} and stray.mean() <= 0.1)
    stops = "stop" if "stop" in table or not coded else name
    places = {text: PLACES.get(stop_letter(text)) for text in table.levels(stops)}
    if "place" not in table and places and all(places.values()):
        table.recode(stops, places.get, to="place")
        table.note("took place from the stops' letters")
    if coded:
        advice = f"pass it as missing=[...] to read_{table.kind}, or name categories in {name!r}"
        table.refuse(column, stray, f"is none of b d g p t k. Correct it, {advice}.")
        table.recode(column, voicing.get, to=name)
        table.note("took voicing from the stops' letters")
