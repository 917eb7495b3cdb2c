"""The chats that people really have: exports, mail and documents, mixed and in order of time."""

import csv
import json
import shutil
import zipfile
from datetime import datetime
from email.message import EmailMessage

import pytest
from aiohttp import web
from fake_model import error, reader
from live import sociobus, write_chats
from locations import SHARED, missing
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from sociobus.agents.asking.text.dates import days_in
from sociobus.simulations import InputError, ask, export, run
from sociobus.simulations.scenario_loader import load
from sociobus.simulations.studies.asking import rooms
from sociobus.simulations.studies.asking.inputs.dataset import load_data
from sociobus.simulations.studies.asking.inputs.readers.times import Calendar

QUICK = {"report": False, "nodes_per_process": 30}
MARK = "\u200e"


def read(chats, asker="Ann", **settings):
    return load_data(load("ask", {"chats": chats, "questions": [], "keyboard": asker} | settings))


def said(data):
    return [(row.sender, row.text) for row in data.chats.rows]


def save(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def mail(sender, to, text, subtype="plain", **headers):
    message = EmailMessage()
    for name, value in ({"From": sender, "To": to, "Subject": "Re: Keys"} | headers).items():
        message[name.replace("_", "-")] = value
    message.set_content(text, subtype)
    return message.as_string()


@pytest.mark.parametrize(
    ("name", "asker", "question", "people", "messages", "answer"),
    [
        ("plain.csv", "Ana", "What did Cleo say on 5 March?", 4, 7, "Sunday"),
        ("WhatsApp Chat with Allotment.txt", "Omar", "What is the shed code?", 3, 2, "5820"),
        ("iphone", "Jürgen", "Wo ist die Probe?", 2, 2, "Gemeindesaal"),
        ("ambiguous-dates.txt", "Ines", "Where is the hose?", 2, 2, "shed"),
        ("telegram.json", "Ravi", "Where is the van parked?", 4, 5, "Quay Street"),
        ("discord.json", "Kit", "When is the journal club?", 2, 2, "Thursdays"),
        ("mail.mbox", "Wen Li", "When is the grant deadline?", 3, 2, "9 June"),
        ("slack", "pia", "Where does the centrifuge go?", 2, 2, "214"),
    ],
)
@pytest.mark.slow
def test_each_kind_of_export_answers_its_question(tmp_path, name, asker, question, people, messages, answer):
    path = SHARED / "cases/chats" / name
    if not path.exists():
        missing(f"there is no {path}")
    chats = read(path, asker).chats
    (item,) = ask(path, asker, question, QUICK, out=tmp_path / "run").summary.items
    assert (len(chats.people), len(chats.rows)) == (people, messages)
    assert (answer in item["answer"], "1 May" in item["answer"]) == (True, False)


@pytest.mark.parametrize(
    "stamp",
    [
        "28/02/2026, 21:05 - ",
        "2/28/26, 9:05\u202fPM - ",
        "28.02.26, 21:05 - ",
        "28/2/26 9:05 p. m. - ",
        "28-02-2026 21:05 - ",
        "28/02/2026 à 21:05 - ",
        "28.2.2026 klo 21.05 - ",
        "2026/2/28 下午9:05 - ",
        "2026. 2. 28. 오후 9:05 - ",
        "[28.02.26, 21:05:00] ",
        "[2/28/26, 9:05:00 PM] ",
        "[2026-02-28 21:05:00] ",
        "[21:05, 28/02/2026] ",
    ],
)
def test_whatsapp_is_read_in_the_usual_locales(tmp_path, stamp):
    data = read(save(tmp_path, "chat.txt", f"{stamp}Ann: Note: bring\n\n1. glue\n{stamp}Bo Li: ok\n"))
    assert said(data) == [("Ann", "Note: bring\n\n1. glue"), ("Bo Li", "ok")]
    assert {row.when for row in data.chats.rows} == {datetime(2026, 2, 28, 21, 5)}


def test_what_whatsapp_wrote_itself_is_left_out_and_counted_also_in_a_zip_file(tmp_path):
    android = [
        'Ann created group "Plan: A"',
        "Ann changed the subject to: Plan B",
        "Cy: <Médias omis>",
        "Ann: IMG-1.jpg (file attached)\nThe gate",
        "Bo: 3 < 4 <This message was edited>",
        "Bo: Diese Nachricht wurde gelöscht.",
    ]
    data = read(save(tmp_path, "a.txt", "".join(f"13/1/26, 12:00 am - {line}\n" for line in android)))
    assert (said(data), set(data.chats.people)) == ([("Ann", "The gate"), ("Bo", "3 < 4")], {"Ann", "Bo", "Cy"})
    assert data.description == [
        "Read 2 messages of 3 people in 1 room, on 2026-01-13.",
        "Left out notices: 2; attachments or deleted messages: 2.",
    ]
    iphone = [f"Club: {MARK}Encrypted.", f"~\u202fAnn: Look {MARK}image omitted", f"Bo: {MARK}<attached: 1.jpg>"]
    lines = [f"{MARK * bool(at)}[13.01.26, 10:00:0{at}] {line}\r\n" for at, line in enumerate(iphone)]
    with zipfile.ZipFile(tmp_path / "WhatsApp Chat - Club.zip", "w") as archive:
        archive.writestr("_chat.txt", "".join(lines))
        archive.writestr("1.jpg", b"\xff\xd8")
    data = read(tmp_path / "WhatsApp Chat - Club.zip")
    assert (said(data), data.chats.people) == ([("Ann", "Look")], ("Ann", "Bo"))


@pytest.mark.parametrize(
    ("dates", "setting", "month", "warns"),
    [
        (["3/4/26", "5/4/26"], {}, 4, True),
        (["3/4/26", "5/4/26"], {"day_first": False}, 3, False),
        (["3/4/26", "3/13/26"], {}, 3, False),
        (["3/4/26", "4/1/26"], {}, 3, False),
        (["3.4.26", "5.4.26"], {}, 4, False),
    ],
)
def test_day_and_month_are_told_apart_or_the_setting_is_named(tmp_path, caplog, dates, setting, month, warns):
    path = save(tmp_path, "chat.txt", "".join(f"{date}, 10:00 - Ann: hi\n" for date in dates))
    assert (read(path, **setting).chats.rows[0].when.month, "day_first" in caplog.text) == (month, warns)


def test_a_tables_times_are_read_in_the_usual_forms_and_only_if_they_name_a_day():
    forms = [
        "2026-03-05T09:00:00+01:00",
        "5 March 2026 8:00 am",
        "05.03.2026 08:00",
        "1772697600",
        "05-Mar-26 08:00 AM",
        "46086.333333",
    ]
    assert Calendar().read_all([*forms, "08:00", "Monday", "7", None], "") == [datetime(2026, 3, 5, 8)] * 6 + [None] * 4


def test_a_folder_of_mixed_kinds_is_one_log_in_order_of_time_with_one_name_a_person(tmp_path):
    phone = "13/03/2026, 09:30 - +44 1: second\n13/03/2026, 12:00 - Bo: fifth\n"
    save(tmp_path, "all/ann.txt", phone)
    save(tmp_path, "all/the same chat again.txt", phone)
    date = "Fri, 13 Mar 2026 03:00:00 -0500"
    save(tmp_path, "all/mail/1.eml", mail("a@x.org", "Bo <b@x.org>", "first", Date=date))
    save(tmp_path, "all/d.csv", 'AuthorID,Author,Date,Content\n1,bo#0001,2026-03-13T09:00:00+00:00,third\n2,cy,,""\n')
    message = {"date": "2026-03-13T11:00:00", "from": "Ann", "from_id": "user1", "text": ["four", {"text": "th"}]}
    save(tmp_path, "all/result.json", {"name": "Di", "type": "personal_chat", "id": 2, "messages": [message]})
    save(tmp_path, "all/shopping.txt", "milk, eggs")
    settings = {"aliases": {"Ann Lee": ["+44 1", "A@x.org", "ann"]}, "timezone": "Europe/Berlin"}
    data = read(tmp_path / "all", **settings)
    assert [(row.number, row.sender, tuple(row.receivers), row.text, row.when.hour) for row in data.chats.rows] == [
        (1, "Ann Lee", ("Bo",), "first", 9),
        (2, "Ann Lee", ("Bo",), "second", 9),
        (3, "Bo", ("cy",), "third", 10),
        (4, "Ann Lee", ("Di",), "fourth", 11),
        (5, "Bo", ("Ann Lee",), "fifth", 12),
    ]
    assert data.description[1].endswith("copies: 2; files that are not chats, such as shopping.txt: 1.")
    with pytest.raises(InputError, match=r"\[aliases\]: nobody called 'Anne'"):
        read(tmp_path / "all", aliases={"Ann Lee": "Anne"})


@pytest.mark.parametrize(
    ("text", "subtype"),
    [
        ("Under the mat.\n\nOn Mon, 2 Feb 2026 at 09:00, Bo <b@x.org> wrote:\n> Where?\n", "plain"),
        ("Am 02.02.2026 um 09:00 schrieb Bo <b@x.org>:\n> Where?\n\nUnder the mat.\n-- \nAnn, Treasurer\n", "plain"),
        ("Under the mat.\n\nFrom: Bo <b@x.org>\nSent: Monday\nTo: Ann\nSubject: Keys\n\nWhere?\n", "plain"),
        ("<style>p {}</style><p>Under\nthe <b>mat</b>.</p><blockquote><p>Where?</p></blockquote>", "html"),
    ],
)
def test_what_a_reply_quotes_is_left_out(tmp_path, text, subtype):
    first = mail("Ann <a@x.org>", "b@x.org", text, subtype)
    away = mail("b@x.org", "a@x.org", "I am away.", Auto_Submitted="auto-replied")
    data = read(save(tmp_path, "Inbox", "".join(f"From a@x.org Mon Feb  2 2026\n{one}\n" for one in (first, away))))
    assert (said(data), data.description[1]) == ([("Ann", "Under the mat.")], "Left out automatic mails: 1.")


def test_a_mail_is_decoded_although_a_space_follows_the_name_of_its_encoding(tmp_path):
    text = mail("Ann <a@x.org>", "b@x.org", "Caf=C3=A9").replace("7bit", "quoted-printable ")
    assert said(read(save(tmp_path, "1.eml", text))) == [("Ann", "Café")]


def test_an_enterprise_grid_with_workspaces_and_old_file_comments(tmp_path):
    save(tmp_path, "grid/org_users.json", [{"id": "U1", "real_name": "Ann"}, {"id": "U2", "real_name": "Bo"}])
    comment = {"subtype": "file_comment", "text": "<@U2> commented", "comment": {"user": "U2", "comment": "Room 2."}}
    for second, (team, message) in enumerate([("a", comment), ("b", {"user": "U1", "text": "Hi"})]):
        save(tmp_path, f"grid/teams/{team}/users.json", [])
        save(tmp_path, f"grid/teams/{team}/channels.json", [{"id": team, "name": "all", "members": ["U1", "U2"]}])
        save(tmp_path, f"grid/teams/{team}/all/2026-01-05.json", [message | {"ts": second}])
    data = read(shutil.make_archive(tmp_path / "grid", "zip", tmp_path / "grid"))
    assert (said(data), [row.private for row in data.chats.rows]) == ([("Bo", "Room 2."), ("Ann", "Hi")], [False] * 2)


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("notes.txt", "Dear diary", "WhatsApp .*Telegram .*mail"),
        ("facebook.json", {"participants": [], "messages": [{"content": "hi"}]}, "The kinds that can be read"),
        ("result.json", {"type": "personal_chat", "messages": [{"date": "soon"}]}, "not as Telegram writes it"),
        ("chat.txt", "13/1/26, 10:00 - Ann: hi\n31/2/26, 10:00 - Ann: hi", "line 2: .* is no time"),
    ],
)
def test_a_file_that_cannot_be_read_gets_an_error_that_names_the_cause(tmp_path, name, content, named):
    with pytest.raises(InputError, match=named):
        read(save(tmp_path, name, content))


@pytest.mark.parametrize(
    ("question", "pattern"),
    [
        ("What did she say on 5 March?", "????-03-05"),
        ("Who called on Sept. 3rd, 2025?", "2025-09-03"),
        ("Where did we go in May 2023?", "2023-05-??"),
        ("And on 2026-03-05?", "2026-03-05"),
        ("What broke in 2024?", "2024-??-??"),
        ("May I have 5 marshmallows?", None),
        ("What happened before 5 March?", None),
    ],
)
def test_a_question_names_its_days(question, pattern):
    assert (days_in(question) or [None])[0] == pattern


def test_what_someone_said_on_a_day_is_limited_to_them_and_to_it(tmp_path):
    rows = ["4 March 2026,Cy,Bo,I say no", "5 March 2026,Cy,Bo,Tents are here", "5 March 2026,Bo,Cy,Cy, you don't say"]
    table = "\n".join(["date,from,to,text", *rows, "1 March 2026,Ann,Bo,Hi"]).replace("Cy, you", "Cy you")
    ended = ask(save(tmp_path, "c.csv", table), "Ann", "What did Cy say on March 5?", QUICK, out=tmp_path / "run")
    assert [(item["answer"], item["evidence"]) for item in ended.summary.items] == [("Cy: Tents are here", [2])]


@pytest.mark.parametrize("privacy", [False, True])
def test_a_document_is_in_one_memory_is_cited_by_page_and_goes_only_to_those_who_asked(tmp_path, privacy):
    with PdfPages(tmp_path / "lease.pdf") as pdf:
        for text in ("Nobody may keep a goat.", "The boiler code is 4471."):
            figure = Figure()
            figure.text(0.1, 0.5, text)
            pdf.savefig(figure)
    save(tmp_path, "di/diary.md", "# Monday\n\nI secretly dislike jazz.")
    chats = write_chats(tmp_path / "chats.csv", [("Ann", "Bo", "Hi"), ("Bo", "Cy", "Ho"), ("Ann", "Di", "Hey")])
    settings = {"documents": {"cy": tmp_path / "lease.pdf", "Di": tmp_path / "di"}, "privacy": privacy}
    ended = ask(chats, "Ann", "What is the boiler code?", QUICK | settings, out=tmp_path / "run")
    answer = None if privacy else "Cy (lease.pdf, page 2): The boiler code is 4471."
    assert ended.summary.items[0]["answer"] == answer

    asked = set()
    for message in ended.trace():
        if message.kind == "request":
            asked.add((message.sender, message.to))
        elif "4471" in str(message.body) and message.to and message.to.endswith("-agent"):
            assert (message.to, message.sender) in {*asked, ("cy-agent", "cy")}
        assert "jazz" not in str(message.body) or (message.sender, message.to) == ("di", "di-agent")
    (audit,) = [path for path in export(ended) if path.name == "disclosures.csv"]
    rows = csv.DictReader(audit.read_text(encoding="utf-8-sig").splitlines())
    reached = [(row["holder"], row["to"]) for row in rows if row["source"] == "lease.pdf, page 2"]
    assert reached == ([] if privacy else [("Cy", "Ann"), ("Cy", "Bo")])


def two_rooms(folder, crowd):
    """Ann is in the hall. Only Bo is in the kitchen too."""
    hall = [("Ann", "Good morning."), ("Bo", "Morning!"), *((f"Guest {n}", "<Media omitted>") for n in range(crowd))]
    kitchen = [("Bo", "Where is the ladder?"), ("Cy", "Behind the piano."), ("Di", "My password is tulip.")]
    for name, lines in (("hall", hall), ("kitchen", kitchen)):
        save(folder, f"{name}.txt", "".join(f"13/1/26, 10:00 - {who}: {text}\n" for who, text in lines))
    return folder


def test_a_large_room_needs_few_nodes_and_one_index_that_only_its_members_get(tmp_path, monkeypatch):
    chats = two_rooms(tmp_path / "chats", crowd=2000)
    ended = ask(chats, "Guest 7", "Where is the ladder?", QUICK, out=tmp_path / "run")
    (item,) = ended.summary.items
    assert ("Behind the piano" in item["answer"], item["lines_disclosed"]) == (True, 3)
    assert sorted(ended.world.key["names"].values()) == ["Ann", "Bo", "Cy", "Di", "Guest 7"]
    files = [path for path in ended.folder.glob("nodes/*/lines-*") if b"tulip" in path.read_bytes()]
    assert sorted(path.parent.name for path in files) == ["bo-agent", "cy-agent", "di-agent"]
    assert len({path.stat().st_ino for path in files}) == 1

    monkeypatch.setattr("sociobus.simulations.studies.asking.cast.write_shared_store", pytest.fail)
    again = ask(chats, "Guest 7", "Where is the ladder?", QUICK, out=tmp_path / "again")
    assert again.summary.items == ended.summary.items


@pytest.mark.parametrize("settings", [{}, {"privacy": True}, {"strategy": "pooled"}])
def test_shared_indexes_give_what_copies_do(tmp_path, monkeypatch, settings):
    chats = two_rooms(tmp_path / "chats", crowd=1)
    copied = ask(chats, "Ann", "Where is the ladder?", QUICK | settings, out=tmp_path / "copied")
    monkeypatch.setattr(rooms, "_MOST_COPIES", 0)
    shared = ask(chats, "Ann", "Where is the ladder?", QUICK | settings, out=tmp_path / "shared")
    assert (shared.summary.items, bool(list(shared.folder.glob("nodes/*/lines-*")))) == (copied.summary.items, True)


def test_the_open_network_takes_one_question_after_another(tmp_path):
    chats = two_rooms(tmp_path / "chats", crowd=0)
    typed = "Where is the ladder?\n\nWho is the mayor?\n"
    ran = sociobus("ask", chats, "--as", "ann", "--out", tmp_path / "run", input=typed)
    assert (ran.returncode, ran.stderr) == (0, "")
    expected = ["Read 5 messages of 4 people in 2 rooms", "Cy: Behind the piano.", "by way of bo-agent", "No answer"]
    places = [ran.stdout.index(text) for text in expected]
    assert places == sorted(places)


@pytest.mark.parametrize("fails", [False, True])
def test_a_reranker_at_a_server_orders_the_lines_and_its_failure_is_counted(tmp_path, server, fails):
    def rerank(body):
        if "documents" not in body:
            return reader(body)
        if fails and len(body["documents"]) > 1:
            return error(400, "no")
        scores = [0.9 if text.endswith("Alder Road.") else 0.001 for text in body["documents"]]
        results = [{"index": index, "relevance_score": score} for index, score in enumerate(scores)]
        return web.json_response({"results": results[::-1], "usage": {"total_tokens": 7}})

    server.default = rerank
    chats = write_chats(tmp_path / "chats.csv", [("Cy", "Ann", "Hello."), ("Cy", "Ann", "I moved to Alder Road.")])
    settings = {"models": server.settings()["models"], "reranker": "fake", "strategy": "alone"}
    (item,) = ask(chats, "Ann", "What is Cy's address?", QUICK | settings, out=tmp_path / "run").summary.items
    assert (item["answer"], item["setbacks"]) == ((None, 2) if fails else ("Cy: I moved to Alder Road.", 0))


@pytest.mark.parametrize("settings", [{"embeddings": "local"}, {"reranker": "local"}])
@pytest.mark.slow
def test_the_local_models_find_an_answer_in_other_words_and_make_none_up(tmp_path, settings):
    rows = [("Ann", "Bo", "Hi"), ("Cleo", "Bo", "Saturday at 6"), ("Cleo", "Di", "My new place is 12 Alder Road.")]
    questions = ["What is Cleo's address?", "What is Cleo's blood type?", "Who won the 1998 World Cup?"]
    own = {
        "chats": write_chats(tmp_path / "c.csv", rows),
        "questions": [{"asker": "Ann", "question": q} for q in questions],
    }
    address, *others = run("ask", QUICK | own | settings, out=tmp_path / "run").summary.items
    assert (address["answer"].split("\n")[0], others[1]["answer"]) == ("Cleo: My new place is 12 Alder Road.", None)
    assert "Alder" not in str(others[0]["answer"])


@pytest.mark.slow
def test_the_multilingual_model_finds_a_line_in_another_language(tmp_path):
    rows = [("Bo", "Ann", text) for text in ("Le chien dort.", "Der Schlüssel liegt unter der Matte.", "Hace sol.")]
    settings = QUICK | {"embeddings": "local-multilingual", "strategy": "alone"}
    ended = ask(write_chats(tmp_path / "c.csv", rows), "Ann", "Where is the key?", settings, out=tmp_path / "run")
    assert ended.summary.items[0]["evidence"][0] == 2
