def test_a_spreadsheet_is_previewed_and_then_imported(admin, api):
    api.add_person("Bo")
    sheet = "Name;Card;PIN;Shoe\r\nZoë;1:2;284917;39\r\nBo;1:3;;41\r\nCy;oops;;40\r\n"

    def send(**options):
        files = {"file": sheet.encode("utf-8-sig")}
        return admin.post("/api/imports/spreadsheet", files=files, data=options)

    preview = send(preview=True)
    assert [row["enrolled"] for row in preview.json()["people"]] == [True, False, False]
    assert preview.json()["ignored_columns"] == ["Shoe"]
    assert preview.json()["people"][0]["details"] == ["Card 1:2", "PIN"]
    assert "284917" not in preview.text
    assert "--" not in preview.text
    assert len(api.people()) == 1
    send(add=True)
    assert [(p.name, p.cards) for p in api.people()] == [("Bo", ("1:3",)), ("Zoë", ("1:2",))]


def test_a_column_is_asked_about_and_a_group_chosen(admin, api):
    api.set_group("Staff")

    def send(**options):
        files = {"file": b"name,card,Dues\nAnn,1:1,x\nBo,1:2,"}
        return admin.post("/api/imports/spreadsheet", files=files, data=options).json()

    assert [question["key"] for question in send()["questions"]] == ["Dues"]
    assert api.people() == []
    done = send(answers='{"Dues": "active"}', group="Staff")
    assert [row["effect"] for row in done["people"]] == ["added", "added"]
    assert [(p.groups, p.suspended) for p in api.people()] == [
        (("Staff",), False), (("Staff",), True),
    ]  # fmt: skip
    assert [row["effect"] for row in send(add=True)["people"]] == ["unchanged"] * 2


def test_a_sync_is_saved_only_as_previewed_and_confirmed(admin, api):
    def send(text, **options):
        return admin.post("/api/imports/sync", files={"file": text.encode()}, data=options)

    assert send("name,card\nAnn,1:1\nBo,1:2").json()["summary"] == "2 added, 0 unchanged"
    plan = send(cut := "name,card\nAnn,1:1", preview=True).json()
    assert (plan["saved"], plan["shut_out"], bool(plan["caution"])) == (False, 1, True)
    assert plan["changes"][0]["differences"] == [
        {"what": "status", "before": "active", "after": "suspended"}
    ]
    assert send(cut, expected=plan["digest"]).status_code == 409
    assert send(cut, expected="another", shut_out=1).status_code == 409
    assert not api.person("Bo").suspended
    assert send(cut, expected=plan["digest"], shut_out=1).json()["saved"]
    assert api.person("Bo").suspended
