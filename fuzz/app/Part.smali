.class final Lapp/Main$Part;
.super Lapp/Main;

.annotation system Ldalvik/annotation/EnclosingClass;
    value = Lapp/Main;
.end annotation

.annotation system Ldalvik/annotation/InnerClass;
    accessFlags = 0x1a
    name = "Part"
.end annotation

.method constructor <init>()V
    .registers 1
    invoke-super {p0}, Lapp/Main;->run()V
    return-void
.end method
