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
