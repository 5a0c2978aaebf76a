# With Part, one of most things that a dex file can hold, in few enough bytes for a fuzzer to reach them all.
.class public Lapp/Main;
.super Ljava/lang/Object;
.source "Main.kt"
.implements Ljava/lang/Runnable;

.annotation runtime Lkotlin/Metadata;
    d1 = { "x", 1.5f, .enum Lapp/Main;->count:J }
    k = .subannotation Lapp/Note; value = Lapp/Main; .end subannotation
.end annotation

.field static count:J = 0x123456789L
.field static final name:Ljava/lang/String; = "caf\u00e9"
.field static on:Z = true
.field private part:Lapp/Main$Part;

.method static constructor <clinit>()V
    .registers 20
    .prologue
    .line 3
    const-string v0, "a"
    const-string/jumbo v1, "b"
    .local v0, "text":Ljava/lang/String;, "TT;"
    const-class v2, [I
    const/high16 v3, 0x10000
    const-wide v16, 1L
    .line 400
    sput-wide v16, Lapp/Main;->count:J
    sget-boolean v3, Lapp/Main;->on:Z
    .end local v0
    filled-new-array {v0, v1}, [Ljava/lang/String;
    move-result-object v4
    aget-object v0, v4, v3
    aput-object v0, v4, v3
    .restart local v0
    new-array v4, v3, [B
    fill-array-data v4, :bytes
    new-instance v5, Lapp/Main$Part;
    invoke-direct/range {v5 .. v5}, Lapp/Main$Part;-><init>()V
    invoke-custom {v5}, lambda("run", (Lapp/Main$Part;)Ljava/lang/Runnable;, ()V, invoke-instance@Lapp/Main$Part;->run()V, ()V)@Ljava/lang/invoke/LambdaMetafactory;->metafactory()V
    move-result-object v0
    invoke-polymorphic {v0, v3}, Ljava/lang/invoke/MethodHandle;->invoke([Ljava/lang/Object;)Ljava/lang/Object;, (I)V
    return-void
    :bytes
    .array-data 1
        1t 2t 3t
    .end array-data
.end method

.method public choose(IJ)Ljava/lang/Object;
    .registers 6
    .param p1, "key"
    :top
    monitor-enter p0
    iget-object v0, p0, Lapp/Main;->part:Lapp/Main$Part;
    iput-object v0, p0, Lapp/Main;->part:Lapp/Main$Part;
    instance-of v1, v0, Lapp/Main;
    if-eqz v1, :done
    check-cast v0, Lapp/Main;
    invoke-virtual {v0, p1, p2, p3}, Lapp/Main;->choose(IJ)Ljava/lang/Object;
    packed-switch p1, :packed
    sparse-switch p1, :sparse
    add-int/lit8 p1, p1, 1
    goto :top
    :done
    monitor-exit p0
    return-object v0
    :caught
    move-exception v0
    move-object/from16 v1, v0
    throw v1
    .catch Ljava/lang/Error; {:top .. :done} :caught
    .catchall {:top .. :done} :done
    :packed
    .packed-switch 1
        :top
        :done
    .end packed-switch
    :sparse
    .sparse-switch
        -5 -> :done
    .end sparse-switch
.end method

.method public native run()V
.end method
