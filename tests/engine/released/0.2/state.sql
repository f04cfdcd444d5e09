PRAGMA journal_mode = WAL;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE cache (id INTEGER PRIMARY KEY, key TEXT UNIQUE, expires REAL, value BLOB NOT NULL);
CREATE TABLE entries (
    namespace TEXT, key TEXT, position INTEGER, size INTEGER, stored REAL, expires REAL, value BLOB NOT NULL,
    UNIQUE (namespace, key)
);
INSERT INTO "entries" VALUES('searches','9b0fece2b75db4f1cd6cb9763a9a85f75b402665575b87b2d539f4b29dceb4ba',463,463,1.79890861114641404153e+09,1.79891221114641404153e+09,CAST('{"hits":[{"url":"https://a.example/","title":"Widget page 1","snippet":"What the page says about widgets.","published":null,"text":"","provider":"own","whole":false}],"answer":null,"notes":[],"may_mix":true}' AS BLOB));
INSERT INTO "entries" VALUES('searches','d947b92a45796a8420a423a9d1d913c82e6815f9af1ecca3687d877800408d97',926,463,1.79890861350228929522e+09,1.79891221350228929518e+09,CAST('{"hits":[{"url":"https://a.example/","title":"Widget page 1","snippet":"What the page says about widgets.","published":null,"text":"","provider":"own","whole":false}],"answer":null,"notes":[],"may_mix":true}' AS BLOB));
INSERT INTO "entries" VALUES('searches','56574e9a93604228b7334622ee2868cf3f12aed3e6f11cb9c9837bcf7ca7545a',1389,463,1.79890861720631408697e+09,1.79891221720631408692e+09,CAST('{"hits":[{"url":"https://a.example/","title":"Widget page 1","snippet":"What the page says about widgets.","published":null,"text":"","provider":"own","whole":false}],"answer":null,"notes":[],"may_mix":true}' AS BLOB));
INSERT INTO "entries" VALUES('pages','2803204843d65b2c31a2188ff3d63ca14570c28c92b48a04a728fe02a4383d88',434,434,1.79890862238992309566e+09,1.79890952238992309574e+09,X'78017D8FCD8AC2400CC75F25E43C58C4C3C23C87E0417A884EB48176A624B1BA14DF7DB32A7BDC63F2FB7F242BDE74C48C83FB9CBBAEB4B36DF841D33C7277977265374C18EBDBC4D531AFE8E22387E3F0479D1F41703F30BC2D3037751083AFDD769B806A017118C8E0C45CC11A5C9AC23793DA26D26B7336CCC73EA193BE2AF3FA4CB8B09EC865C27CA1D138E85D6A146130652AACBF43C25965218F9B3EB2454C9C4B241EFFFFEBA5EFFBE70F0C5D5882');
CREATE TABLE history (id INTEGER PRIMARY KEY, entry BLOB NOT NULL);
INSERT INTO "history" VALUES(1,CAST('{"at":1798908611.1462507,"query":"first question","user":"","results":1,"cached":false,"failed":false,"attempts":[{"provider":"spent","status":"quota","ms":489,"start_ms":49,"detail":"its allowance is used up","wait_ms":465},{"provider":"own","status":"ok","ms":32,"start_ms":538,"wait_ms":4},{"provider":"docs","status":"empty","ms":574}],"pages":[],"ms":574}' AS BLOB));
INSERT INTO "history" VALUES(2,CAST('{"at":1798908617.2061605,"query":"second question","user":"","results":1,"cached":false,"failed":false,"attempts":[{"provider":"spent","status":"skipped","ms":0,"detail":"resting for 6 h: its allowance is used up"},{"provider":"own","status":"ok","ms":889,"start_ms":121,"wait_ms":800},{"provider":"docs","status":"empty","ms":1010}],"pages":[],"ms":1010}' AS BLOB));
INSERT INTO "history" VALUES(3,CAST('{"at":1798908619.8816943,"query":"widget daemon","user":"","results":1,"cached":false,"failed":false,"attempts":[{"provider":"docs","status":"ok","ms":101}],"pages":[],"ms":172}' AS BLOB));
CREATE TABLE records (kind TEXT, name TEXT, value BLOB NOT NULL, PRIMARY KEY (kind, name));
INSERT INTO "records" VALUES('fields','health:spent:415f7a51f1c8',CAST('{"session":"f8704eb06ca5c619f3c65d0c054613af","cause":"quota","cooldown_until":1798930211.1458929,"strikes":1,"fault":"quota"}' AS BLOB));
INSERT INTO "records" VALUES('fields','health:own:d3fb738e0972',CAST('{"session":"49a1252a9472a60270b9bd702d0d488f","latency":0.32804949101561964,"lateness":0.073828125,"timings":[28,35,89]}' AS BLOB));
INSERT INTO "records" VALUES('fields','usage:spent:3ab190cc1597',CAST('{"2027-01":1,"last_at":1798908611.0856888}' AS BLOB));
INSERT INTO "records" VALUES('fields','usage:own:3ab190cc1597',CAST('{"2027-01":3,"last_at":1798908617.099935}' AS BLOB));
INSERT INTO "records" VALUES('fields','tally:spent:3ab190cc1597:2027-01',CAST('{"quota":1,"2027-01-02":1}' AS BLOB));
INSERT INTO "records" VALUES('fields','tally:own:3ab190cc1597:2027-01',CAST('{"ok":3,"2027-01-02":3}' AS BLOB));
INSERT INTO "records" VALUES('fields','token:ann',CAST('{"2027-01":2,"last_at":1798908613.5482686}' AS BLOB));
CREATE INDEX entries_start ON entries (namespace, position - size);
CREATE INDEX entries_expires ON entries (expires);
COMMIT;
