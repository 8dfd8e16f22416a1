"""The words of times and dates in six languages, in lower case and without accents or apostrophes."""

WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
MONTHS = ["january", "february", "march", "april", "may", "june", "july"]
MONTHS += ["august", "september", "october", "november", "december"]
LANGUAGES = ("en", "fr", "es", "de", "it", "pt")

# Each line has canonical words, then their synonyms in each of LANGUAGES. Filler has no canonical word.
SYNONYMS = """
: on, onward, onwards, the, of, during, over
: around, about, approximately, exactly, sharp, sometime, please, date, time
: | le, la, les, l, de, du, d | el, la, los, las, de, del, por, para | der, die, das, den, dem, im, am
: | | | | il, lo, la, le, l, i, di, del, della, nel, nei, nella | o, os, de, do, da, no, na, nos, nas, pela
for: | pour, pendant | durante | fur | per | para, por, durante
now: right now, currently, current, at the moment, at present, presently, just now
now: | maintenant, actuellement, en ce moment | ahora, ahora mismo | jetzt, gerade, aktuell | adesso | agora
today: todays, all day, the day, 2day | aujourd hui, aujourdhui | hoy | heute | oggi | hoje
tomorrow: tomorrows, tmrw, tmr, tomo, tmrrw, 2morrow, next day, the next day
tomorrow: | demain | manana | morgen | domani | amanha
yesterday: yesterdays | hier | ayer | gestern | ieri | ontem
1 day after: day after, the day after
1 day before: day before, the day before
1 day after tomorrow: | apres demain | pasado manana | ubermorgen | dopodomani | depois de amanha
1 day before yesterday: | avant hier | anteayer | vorgestern | altro ieri | anteontem
today morning: | | esta manana | heute morgen | stamattina, stamani
today evening: | | | | stasera
today night: tonight, tonights, tonite | | | | stanotte
yesterday night: last night | | anoche
today overnight: late tonight
tomorrow dawn: early tomorrow morning, tomorrow early morning
later: later on, rest of today, rest of the day, remainder of the day
later: | plus tard | mas tarde | spater | piu tardi | mais tarde
this: rest of the, rest of this, later this, later in the | ce, cet, cette | este, esta
this: | | | diese, dieses, diesen, dieser | questo, questa | este, esta, neste, nesta, esse, essa
this week: current week
this month: current month
this year: current year
next: upcoming, following | prochain, prochaine, prochains, prochaines
next: | | proximo, proxima, proximos, proximas, que viene | nachste, nachsten, nachstes, nachster
next: | | | kommende, kommenden | prossimo, prossima, prossimi, prossime
next: | | | | | proximo, proxima, proximos, proximas, que vem
coming: the next, this coming, within, within the next
coming week: week ahead, the week ahead, the week, weekly, all week
coming 24 hour: hourly
last: previous | dernier, derniere, derniers, dernieres | pasado, pasada, ultimos, ultimas
last: | | | letzte, letzten, letztes, letzter | scorso, scorsa, ultimi | passado, passada, ultimos
past: the last, this past
2 th last: penultimate, next to last
week_after_next: week after next, the week after next
same_time: this time, same time, at this time
3: few, a few
2: couple, a couple
5: several
30 minute: half an hour, half hour
6 month: half a year, half year
14 day: fortnight, a fortnight
a: an | un, une | un, una | einer, einem | un, una | um, uma
to: until, till, til, through, thru | jusqu a, jusqu au | hasta | bis | fino a | ate
from: starting | | desde | von, vom | dalle, dal | desde, das
between: | entre | entre | zwischen | | entre
and: | et | y | und | e | e
since: | depuis | | seit
ago: | il y a | hace | vor | fa | ha, atras
in: | dans, en | en, dentro de | in | in, tra, fra | em, daqui a
at: | vers | | um, gegen
a: | a, au | a, al, a las, a la | | a, al, alle | a, as, ao
oclock: o clock
h: | | | uhr
th: st, nd, rd | er
noon: midday, 12 noon | midi | mediodia | mittag, mittags | mezzogiorno | meio dia
midnight: 12 midnight | minuit | medianoche | mitternacht | mezzanotte | meia noite
dawn: early morning, early
morning: mornings | matin, matinee | la manana | fruh, morgens, am morgen, vormittag
morning: | | | | mattina, mattino | manha
lunchtime: lunch, lunch time
afternoon: arvo | apres midi | tarde | nachmittag, nachmittags | pomeriggio | tarde
evening: | soir, soiree | | abend, abends | sera
night: nighttime | nuit | noche | nacht, nachts | notte | noite
daytime: during the day
minute: minutes, min, mins | minute, minutes | minutos | minuten | minuti | minutos
hour: hours, hr, hrs | heure, heures | hora, horas | stunde, stunden | ora, ore | hora, horas
day: days, d | jour, jours | dia, dias | tag, tage, tagen | giorno, giorni | dia, dias
workday: workdays, working day, working days, business day, business days, weekdays
week: weeks, w, wk, wks | semaine, semaines | semana, semanas | woche, wochen | settimana, settimane
week: | | | | | semana, semanas
workweek: work week, working week, school week
weekend: week end, weekends | weekend, week end | fin de semana, finde | wochenende
weekend: | | | | weekend, fine settimana | fim de semana, final de semana
month: months, mo, mos | mois | mes, meses | monat, monate, monaten | mese, mesi | mes, meses
quarter: quarters
year: years, y, yr, yrs | an, ans, annee | ano, anos | jahr, jahre, jahren | anno, anni | ano, anos
start: beginning
monday: mon | lundi | lunes | montag | lunedi | segunda, segunda feira
tuesday: tue, tues | mardi | martes | dienstag | martedi | terca, terca feira
wednesday: wed, weds | mercredi | miercoles | mittwoch | mercoledi | quarta, quarta feira
thursday: thu, thur, thurs | jeudi | jueves | donnerstag | giovedi | quinta, quinta feira
friday: fri | vendredi | viernes | freitag | venerdi | sexta, sexta feira
saturday: sat | samedi | sabado | samstag | sabato | sabado
sunday: sun | dimanche | domingo | sonntag | domenica | domingo
january: jan | janvier | enero | januar | gennaio | janeiro
february: feb | fevrier | febrero | februar | febbraio | fevereiro
march: mar | mars | marzo | marz | marzo | marco
april: apr | avril | abril | april | aprile | abril
may: | mai | mayo | mai | maggio | maio
june: jun | juin | junio | juni | giugno | junho
july: jul | juillet | julio | juli | luglio | julho
august: aug | aout | agosto | august | agosto | agosto
september: sep, sept | septembre | septiembre | september | settembre | setembro
october: oct | octobre | octubre | oktober | ottobre | outubro
november: nov | novembre | noviembre | november | novembre | novembro
december: dec | decembre | diciembre | dezember | dicembre | dezembro
christmas: xmas, christmas day, xmas day | noel | navidad | weihnachten | natale | natal
christmas_eve: christmas eve, xmas eve | | nochebuena | heiligabend
new_year: new year, new years, new year day, new years day
new_year: | nouvel an | ano nuevo | neujahr | capodanno | ano novo
new_year_eve: new year eve, new years eve, nye | | nochevieja | silvester
easter: easter sunday, easter day | paques | pascua | ostern | pasqua | pascoa
easter_monday: easter monday
good_friday: good friday
boxing_day: boxing day
valentine: valentines, valentine day, valentines day
st_patrick: st patrick day, st patricks day, saint patrick day
thanksgiving: thanksgiving day
black_friday: black friday
how_many: how many, number of
how_long: how long, difference
left: are there, are, is it, are left, have passed
"""
# English words without synonyms.
KEYWORDS = "after before by earlier end half halloween overnight plus minus"
