-- A made-up conversation in format version 1. Every later release must open it; never edit it.
CREATE TABLE conversations (id TEXT PRIMARY KEY, title TEXT NOT NULL, updated REAL NOT NULL);
CREATE INDEX conversations_by_time ON conversations (updated);
CREATE TABLE turns (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, conversation TEXT NOT NULL, data TEXT NOT NULL);
CREATE INDEX turns_by_conversation ON turns (conversation, id);
CREATE VIRTUAL TABLE words USING fts5 (text, tokenize = 'unicode61 remove_diacritics 2');
CREATE TABLE inputs (id INTEGER PRIMARY KEY, line TEXT NOT NULL);
PRAGMA user_version = 1;
INSERT INTO conversations VALUES ('0a1b2c3d', 'Six times seven?', 1799056800);
INSERT INTO turns VALUES (1, '0011223344556677', '0a1b2c3d', '{"question":"Six times seven?","asked_at":"2027-01-04T10:00:00+00:00","stamp":"Mon 2027-01-04 10:00 UTC UTC+00:00","steps":[{"text":"","calls":[{"name":"calculate","arguments":{"expression":"6*7"},"id":"call_1","portable_id":"a1b2c3d4e","result":{"ok":true,"value":{"expression":"6*7","result":"42"},"seconds":0.001}}],"usage":{"input_tokens":1000,"cached_tokens":400,"output_tokens":20,"cost":null},"origin":"example chat model 00000000","private":{}},{"text":"42","calls":[],"usage":{"input_tokens":1000,"cached_tokens":400,"output_tokens":20,"cost":0.0001},"origin":"example chat model 00000000","private":{}}],"key":"0011223344556677"}');
INSERT INTO words (rowid, text) VALUES (1, 'Six times seven? calculate(expression="6*7") 42');
INSERT INTO inputs VALUES (1, 'Six times seven?');
