import pytest

ROOMS = "room,mac,rss\nhall,@A,-50\nlab,@A,-60\n"
WALK = "time,mac,rss\n1700000000,@A,-50\n1700000005,@A,-55\n1700000010,@A,-60\n1700000011,@A,-61\n"


def test_labels_from_options(read, write):
    result = read(
        write("Room 2.1.csv.gz", "mac,rss\n@A,-50\n"), at=(0, 2), floor=0, place_from_name=True, device="S7"
    )
    assert result.table["x", "y", "floor", "place", "device"].rows() == [(0, 2, 0, "Room 2.1", "S7")]
    assert "own place was replaced" in read(ROOMS, place="attic").said


def test_a_file_of_points(read, refusal, write):
    points = write("points.csv", "name;x;y;floor\nlab;3,5;4;B1\nhall;1;2;G\nattic;0;0;3\n")
    assert read(ROOMS, points=points).table["x", "y", "floor"].rows() == [(1, 2, 0), (3.5, 4, -1)]
    assert "no position for 'lab'" in refusal(ROOMS, points=write("few.csv", "point,x,y\nhall,1,2\n"))
    assert "more than one position" in refusal(
        ROOMS, points=write("two.csv", "point,x,y\nlab,1,2\nlab,3,4\n")
    )
    assert "point,x,y,floor" in refusal(ROOMS, points=write("bare.csv", "hall,1,2\nlab,3,4\n"))
    assert "--place-from-name" in refusal(WALK, points=points)


def test_a_file_of_waypoints(read, refusal, write):
    waypoints = write("way.csv", "time,x,y\n1700000010000,10,4\n1700000000000,0,4\n")
    result = read(write("monday.csv", WALK), waypoints=waypoints)
    assert (result["x"], result["trajectory"]) == ([0, 5, 10, None], ["monday"] * 4)
    assert "Check their clock" in refusal(WALK.replace("1700", "1600"), waypoints=waypoints)
    assert "same clock" in refusal(ROOMS, waypoints=waypoints)


def test_waypoints_that_name_points(read, write):
    waypoints = write("way.csv", "time,point\n1700000000,a\n1700000010,b\n")
    points = write("points.csv", "point,x,y\na,0,0\nb,2,0\n")
    assert read(WALK, waypoints=waypoints, points=points)["x"] == [0, 1, 2, None]


def test_grid_cells(read):
    assert read("x,y,mac,rss\n3,1,@A,-50\n", scale=0.6).table["x", "y"].rows() == [(1.8, 0.6)]


@pytest.mark.parametrize(
    ("lat", "lon", "in_degrees"), [(48.16181, 11.58639, True), (4864920.7, -7541.2, False)]
)
def test_latitude_and_longitude(read, lat, lon, in_degrees):
    result = read(f"lat,lon,mac,rss\n{lat},{lon},@A,-50\n")
    assert (result["x"], result["y"], result.log.in_degrees) == ([lon], [lat], in_degrees)


def test_degrees_or_metres_is_not_guessed(read, refusal):
    text = "lat,lon,mac,rss\n1,2,@A,-50\n30,12,@A,-60\n"
    assert "--degrees or --metres" in refusal(text)
    assert not read(text, degrees=False).log.in_degrees
    assert read(text, degrees=True).log.in_degrees


def test_zero_zero_is_no_fix(read):
    assert read("lat,lon,mac,rss\n0,0,@A,-50\n48.16181,11.58639,@A,-60\n")["x"] == [None, 11.58639]


def test_names_that_look_alike_are_pointed_out(read):
    assert "'Hall', 'hall'" in read(ROOMS.replace("lab", "Hall")).said
